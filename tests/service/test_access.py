"""Keys, browsers and limits."""

import socket

import pytest

from service.server import with_a_key_if_needed
from service.settings import Settings
from service.storage.keys import stored_key
from service.storage.store import Store
from tests.service.servers import HOUSE, SALES, Server, as_csv, eventually, refusal

APP = "https://app.example"


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, model_file):
    keys = {"api_key": "admin-secret", "predict_key": "predict-secret", "cors_origins": f"{APP}/"}
    limits = {"max_bytes": 2_000_000, "max_rows": 100, "max_columns": 10, "max_name_length": 30, "max_cell_length": 50}
    with Server(tmp_path_factory.mktemp("guarded"), **keys, **limits) as server:
        server.headers.update(bearer("admin-secret"))
        assert server.put("/models/default/file", content=model_file).status_code == 201
        yield server


def test_each_call_needs_the_key_that_it_should(guarded):
    paths = guarded.get("/openapi.json").json()["paths"]
    calls = [(method.upper(), path) for path in paths for method in paths[path]]
    refused = {}
    for key in ("", "wrong", "admin-secre", "predict-secret"):
        headers = {"Authorization": f"Bearer {key}".strip()}
        statuses = {call: guarded.request(*call, headers=headers).status_code for call in calls}
        refused[key] = {path for (_, path), status in statuses.items() if status == (403 if "predict" in key else 401)}
    assert refused[""] == refused["wrong"] == refused["admin-secre"] == paths.keys() - {"/health", "/ready"}
    assert refused[""] - refused["predict-secret"] == {"/predict", "/models/{name}/schema", "/models/{name}/index"}
    assert guarded.post("/predict", json={"rows": [HOUSE]}, headers=bearer("predict-secret")).status_code == 200
    assert guarded.get("/docs", headers=bearer("wrong")).status_code == 200


def test_a_refused_key_is_told_how_and_no_key_is_logged(guarded):
    response = guarded.get("/models", headers=bearer("wrong-secret") | {"X-Request-ID": "last"})
    refusal(response, 401, "unauthorized")
    assert response.headers["WWW-Authenticate"] == "Bearer"
    eventually(lambda: guarded.log()[-1].get("request_id") == "last")
    assert "secret" not in str(guarded.log())


@pytest.mark.parametrize(
    ("settings", "makes_a_key"),
    [
        ({}, False),
        ({"host": "::1"}, False),
        ({"host": "0.0.0.0"}, True),
        ({"host": ""}, True),
        ({"host": "0.0.0.0", "open": True}, False),
        ({"predict_key": "only-this"}, True),
    ],
)
def test_a_key_is_made_rather_than_serve_openly(tmp_path, settings, makes_a_key):
    first, again = (with_a_key_if_needed(Settings(store=str(tmp_path), **settings)).api_key for _ in range(2))
    assert bool(first) == makes_a_key and first == again
    if makes_a_key:
        assert first.get_secret_value() == stored_key(Store(str(tmp_path)))
        assert (tmp_path / "keys" / "api-key").stat().st_mode & 0o077 == 0


def test_with_no_key_another_sites_page_can_do_nothing(server):
    for headers in ({"Origin": APP}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {"Host": "app.example"}):
        refusal(server.delete("/models/homes", headers=headers), 403, "forbidden")
        refusal(server.post("/predict", headers=headers), 403, "forbidden")
    for headers in ({"Origin": server.url}, {"Host": "localhost:8000"}, {"Host": "[::1]:8000"}):
        response = server.get("/models/homes", headers=headers)
        assert response.status_code == 200 and "access-control-allow-origin" not in response.headers


def test_only_listed_origins_get_cors(guarded):
    def allowed(origin):
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        preflight = guarded.options("/predict", headers={"Origin": origin, "Authorization": ""} | asking)
        call = guarded.post("/predict", json={"rows": [HOUSE]}, headers={"Origin": origin})
        return {response.headers.get("access-control-allow-origin") for response in (preflight, call)}

    assert allowed(APP) == {APP}
    assert allowed("https://other.example") == {None}


@pytest.mark.parametrize("call", ["POST /predict", "POST /fit", "PUT /models/default/file"])
@pytest.mark.parametrize("kind", ["application/json", "multipart/form-data; boundary=b"])
@pytest.mark.parametrize("declared", [True, False])
def test_a_large_body_is_refused_before_it_has_all_come(guarded, call, kind, declared):
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n' + b" " * 2_000_001
    length = "Content-Length: 9000000000" if declared else "Transfer-Encoding: chunked"
    head = f"{call} HTTP/1.1\r\nAuthorization: Bearer admin-secret\r\nContent-Type: {kind}\r\n{length}\r\n\r\n"
    with socket.create_connection((guarded.base_url.host, guarded.base_url.port), timeout=30) as connection:
        connection.sendall(head.encode() + (b"" if declared else b"%x\r\n%s\r\n" % (len(part), part)))
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize(
    ("limit", "sent"),
    [
        ("max_bytes", {"content": b" " * 2_000_001}),
        ("max_rows", {"json": {"rows": [HOUSE] * 101}}),
        ("max_rows", {"json": {"rows": [{}] * 500_000}}),
        ("max_rows", {"files": {"file": as_csv(SALES)}}),
        ("max_columns", {"json": {"rows": [HOUSE | dict.fromkeys("abcdefgh", 1)]}}),
        ("max_name_length", {"json": {"rows": [HOUSE | {"n" * 31: 1}]}}),
        ("max_cell_length", {"json": {"rows": [HOUSE | {"zip": "z" * 51}]}}),
        ("max_json_depth", {"content": b"[" * 100_000}),
    ],
)
@pytest.mark.parametrize("path", ["/predict", "/inspect"])
def test_each_limit_is_named_when_it_is_passed(guarded, path, limit, sent):
    assert f"GLR_{limit.upper()}" in refusal(guarded.post(path, **sent), 413, "too_large")


def test_the_predict_key_may_ask_for_the_head_of_what_it_may_get(guarded):
    statuses = [guarded.head(f"/models/default{end}", headers=bearer("predict-secret")) for end in ("/schema", "")]
    assert [response.status_code for response in statuses] == [200, 403]


def test_every_header_of_ours_is_exposed_to_pages_and_declared(guarded):
    paths, page = guarded.get("/openapi.json").json()["paths"], {"Origin": APP}
    sales = {"model": "other", "target": "price", "columns": {name: each[:50] for name, each in SALES.items()}}
    replies = {
        "/models/{name}/file": guarded.get("/models/default/file", headers=page),
        "/models": guarded.get("/models", headers=page | bearer("wrong")),
        "/predict": guarded.post("/predict", json={"rows": [HOUSE]}, headers=page | {"Accept": "text/csv"}),
        "/fit": guarded.post("/fit", json=sales, headers=page | {"Prefer": "respond-async"}),
    }
    for path, reply in replies.items():
        usual = ("date", "vary", "access-control-", "content-length", "content-type", "x-content-type-options")
        ours = {name for name in reply.headers if not name.startswith(usual)}
        declared = paths[path][reply.request.method.lower()]["responses"][str(reply.status_code)]["headers"]
        assert len(ours) > 1 and ours <= set(map(str.lower, declared))
        assert ours <= set(reply.headers["Access-Control-Expose-Headers"].lower().split(", "))
