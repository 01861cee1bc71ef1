"""/fit, /inspect, /evaluate and /compare, and the two ways in which they take a table."""

import json

import numpy as np
import pytest

from tests.service.servers import SALES, as_csv, refusal
from tests.support import as_rows, made_up_sales

TABLE_CALLS = ["/fit", "/inspect", "/predict", "/evaluate", "/compare"]


def test_rows_columns_and_a_file_give_the_same_model(server):
    options = {"target": "price", "features": ["sqft", "zip"], "feature_map": {"kind": "polynomial", "degree": 2}}
    options |= {"model": "same", "ridge": 0.5, "intercept": True, "types": {"zip": "zip"}}
    fields = {name: value if isinstance(value, str) else json.dumps(value) for name, value in options.items()}
    responses = [
        server.post("/fit", json=options | {"rows": as_rows(SALES)}),
        server.post("/fit", json=options | {"columns": SALES}),
        server.post("/fit", data=fields | {"sheet": ""}, files={"file": as_csv(SALES)}),
    ]
    assert [response.status_code for response in responses] == [201] * 3
    cards = [server.get(response.headers["Location"]).json() for response in responses]
    assert [(card["version"], card["n_rows"], card["ridge"]) for card in cards] == [(n, 200, 0.5) for n in (1, 2, 3)]
    assert [card["held_out"]["rmse"] for card in cards] == pytest.approx([cards[0]["held_out"]["rmse"]] * 3)


def test_the_default_map_needs_only_a_file_and_a_target(server):
    card = server.post("/fit", data={"target": "price"}, files={"file": as_csv(SALES)}).json()
    assert (card["model"], card["feature_map"]["kind"]) == ("default", "auto")
    scores = server.post("/evaluate", files={"file": as_csv(made_up_sales(300, seed=5))}).json()
    assert scores["metrics"]["rmsle"] < 0.1  # the noise alone is 0.08


@pytest.mark.parametrize("ignore", ['["beds", "date"]', "beds, date", ["beds", "date"]])
def test_inspect_takes_a_list_as_forms_spell_it_and_stores_nothing(server, ignore):
    before = server.get("/models").json()
    reply = server.post("/inspect", data={"target": "price", "ignore": ignore}, files={"file": as_csv(SALES)}).json()
    assert reply["features"] == [{"name": "sqft", "type": "number"}, {"name": "zip", "type": "zip"}]
    assert reply["n_rows"] == 200
    assert server.get("/models").json() == before


def test_inspect_hands_the_rows_back_with_their_fates(server):
    file = b"sqft;price\n90,5;200000\n120;\n150;330000\n=1+1;0\n80;170000\n"
    fields = {"target": "price", "like_input": "true", "types": '{"sqft": "number"}'}
    response = server.post("/inspect", data=fields, files={"file": file}, headers={"Accept": "text/csv"})
    assert response.headers["Content-Type"].startswith("text/csv")
    lines = response.content.decode("utf-8-sig").splitlines()
    assert lines[:3] == ["sqft;price;excluded", "90,5;200000;", "120;;The target 'price' is blank."]
    assert lines[4].startswith("'=1+1;0;'price' is below the floor") and len(lines) == 6


def test_evaluate_scores_the_estimates_that_predict_gives(server):
    server.fit("scored", features=["sqft"])
    server.fit("scored")
    sales = made_up_sales(100, seed=2)

    def rmse(version):
        reply = server.post("/predict", json={"model": "scored", "version": version, "columns": sales}).json()
        return np.sqrt(np.mean((np.array(reply["predictions"]["value"]) - sales["price"]) ** 2))

    reply = server.post("/evaluate", json={"model": "scored", "columns": sales, "against": 1, "by": "zip"}).json()
    assert (reply["model"], reply["version"], reply["against"]["version"]) == ("scored", 2, 1)
    assert reply["metrics"]["rmse"] == pytest.approx(rmse(2))
    assert reply["against"]["difference"]["rmse"]["value"] == pytest.approx(rmse(2) - rmse(1))
    assert {group["value"] for group in reply["groups"]} == set(sales["zip"])
    absent = server.post("/evaluate", json={"model": "scored", "columns": sales, "against": 7})
    refusal(absent, 404, "model_not_found")


def test_r2_of_one_row_is_null(server):
    reply = server.post("/evaluate", json={"model": "homes", "rows": as_rows(SALES)[:1]}).json()
    assert (reply["metrics"]["n"], reply["metrics"]["r2"]) == (1, None)


def test_compare_finds_the_true_degree_now_or_as_a_job(server):
    x = np.linspace(-2, 2, 80)
    y = 10 + x**2 + np.random.default_rng(0).normal(0, 0.1, 80)
    body = {"columns": {"size": x.tolist(), "price": y.tolist()}, "target": "price"}
    body["candidates"] = ["linear", "quadratic"]
    reply = server.post("/compare", json=body).json()
    assert reply["best"] == 1
    assert server.job_when(server.start_job(body, "/compare"), "done", "failed")["result"] == reply


def test_a_failed_fit_leaves_the_live_model(server):
    before = server.predict("homes").json()
    response = server.post("/fit", json={"model": "homes", "columns": SALES, "target": "prize"})
    assert "'price'" in refusal(response, 422, "invalid_option")
    assert server.predict("homes").json() == before


@pytest.mark.parametrize("path", TABLE_CALLS)
def test_an_unknown_option_is_refused_wherever_it_is(server, path):
    for response in (
        server.post(path, json={"columns": SALES, "progress": 1}),
        server.post(path, json={"columns": SALES, "progress": 1}, headers={"Prefer": "respond-async"}),
        server.post(path, data={"progress": "1"}, files={"file": as_csv(SALES)}),
    ):
        assert "'progress'" in refusal(response, 422, "invalid_option")
    assert "body" in refusal(server.post(path + "?model=homes", json={"columns": SALES}), 422, "invalid_option")


@pytest.mark.parametrize("path", TABLE_CALLS)
def test_a_body_that_is_no_table_is_refused(server, path, tmp_path):
    local = tmp_path / "sales.csv"
    local.write_bytes(as_csv(SALES))
    paths = [{"rows": str(local)}, {"rows": [str(local)]}, {"columns": str(local)}]
    for body in [*paths, [], {}, {"rows": [], "columns": {}}, {"rows": {}}]:
        refusal(server.post(path, json=body), 422, "invalid_body")
    for content in [b"", b"{", b"\xff\xfe", b'{"rows": [{"\\ud800": 1}]}', as_csv(SALES)]:
        refusal(server.post(path, content=content), 422, "invalid_body")
    for kind in ["multipart/form-data", "multipart/form-data; boundary=b"]:
        refusal(server.post(path, content=b"junk", headers={"Content-Type": kind}), 422, "invalid_body")
    for files in [{"table": b"a\n1"}, {"file": (None, str(local))}, [("file", b"a\n1"), ("file", b"a\n2")]]:
        assert "file=@" in refusal(server.post(path, files=files), 422, "invalid_body")


def test_a_form_field_that_is_repeated_or_broken_is_refused(server):
    for fields, cause in [({"target": ["price", "sqft"]}, "twice"), ({"types": "{zip"}, "not valid JSON")]:
        response = server.post("/inspect", data=fields, files={"file": as_csv(SALES)})
        assert cause in refusal(response, 422, "invalid_option")


def test_unknown_paths_and_methods_are_problems_too(server):
    refusal(server.get("/nothing"), 404, "not_found")
    for path, allowed in [("/predict", "POST"), ("/models/homes", "DELETE, GET, HEAD")]:
        response = server.patch(path)
        refusal(response, 405, "method_not_allowed")
        assert response.headers["Allow"] == allowed


def test_probes_answer_head_as_well_as_get(server):
    assert server.get("/health").json() == {"status": "ok"}
    assert server.get("/ready").json() == {"status": "ready", "store": "ok"}
    assert (server.head("/health").status_code, server.head("/health").content) == (200, b"")


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_a_reply_arrives_whole_on_a_connection_that_then_closes(server, method):
    response = server.request(method, "/health", headers={"Connection": "close"})
    assert (response.status_code, bool(response.content)) == (200, method == "GET")
