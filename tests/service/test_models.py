import pickle

import pytest

import glr_model
from tests.service.servers import HOUSE, refusal


def listed(server, name):
    return next((entry for entry in server.get("/models").json()["models"] if entry["model"] == name), None)


def test_promotion_and_rollback(server):
    server.fit("moved", features=["sqft"])
    held_back = server.fit("moved", promote=False)
    assert (held_back["version"], held_back["live"], held_back["versions"]) == (2, 1, [1, 2])
    assert server.predict("moved").json()["version"] == 1
    assert server.predict("moved", version=2).json()["version"] == 2
    for version in (2, 1):
        card = server.put("/models/moved/live", json={"version": version}).json()
        assert card == server.get("/models/moved").json()
        assert card["version"] == card["live"] == server.predict("moved").json()["version"] == version
    refusal(server.put("/models/moved/live", json={"version": 3}), 404, "model_not_found")
    refusal(server.put("/models/moved/live", json={}), 422, "invalid_option")
    assert listed(server, "moved") == {"model": "moved", "live": 1, "versions": [1, 2]}


def test_a_model_that_was_never_promoted_does_not_answer(server, model_file):
    assert server.put("/models/draft/file?promote=false", content=model_file).json()["live"] is None
    assert "no live version" in refusal(server.predict("draft"), 404, "model_not_found")


def test_deleted_numbers_are_never_given_again(server, model_file):
    def add():
        return server.put("/models/deleted/file", content=model_file).json()["version"]

    assert [add(), add()] == [1, 2]
    refusal(server.delete("/models/deleted?version=2"), 409, "version_is_live")
    assert server.delete("/models/deleted?version=1").status_code == 204
    refusal(server.predict("deleted", version=1), 404, "model_not_found")
    assert server.delete("/models/deleted").status_code == 204
    refusal(server.predict("deleted"), 404, "model_not_found")
    refusal(server.delete("/models/deleted"), 404, "model_not_found")
    assert listed(server, "deleted") is None
    assert not list(server.store.glob("models/deleted/files/*"))
    assert add() == 3


@pytest.mark.parametrize("query", ["?verison=1", "?version=", "?version=1&version=2", "?version=one", ""])
def test_a_mistaken_version_never_deletes_the_whole_model(server, query):
    body = None if query else {"version": 1}
    refusal(server.request("DELETE", f"/models/homes{query}", json=body), 422, "invalid_option")
    assert listed(server, "homes")["versions"] == [1]


def test_weights_are_in_the_users_units(server):
    server.fit("units", {"sqft": [1000, 2000, 3000], "price": [200, 300, 400]})
    weights = {each["term"]: each["weight"] for each in server.get("/models/units/weights").json()["weights"]}
    assert weights == pytest.approx({"intercept": 100, "sqft": 0.1})


def test_the_schemas_example_can_be_predicted(server):
    schema = server.get("/models/homes/schema").json()
    assert schema["required"] == ["sqft", "beds", "zip"]
    assert server.predict("homes", schema["examples"]).json()["predictions"][0].keys() == {"value", "low", "high"}


def test_a_model_file_gives_the_same_estimates_anywhere(server):
    file = server.get("/models/homes/file").content
    assert server.put("/models/copy/file", content=file).status_code == 201
    expected = server.predict("homes").json()["predictions"]
    assert server.predict("copy").json()["predictions"] == expected
    assert list(glr_model.Model.from_bytes(file).predict([HOUSE])) == expected


def test_a_pickle_or_a_cut_file_is_refused_and_never_run(server, model_file, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    for file in (pickle.dumps(Touch()), model_file[:-100], b""):
        refusal(server.put("/models/refused/file", content=file), 422, "invalid_model_file")
    assert not (tmp_path / "ran").exists()
    assert listed(server, "refused") is None


@pytest.mark.parametrize("name", ["../outside", "..", ".", "a/b", "a\\b", "/tmp/x", "", "a\n", "a\0", "é", "x" * 65])
def test_a_name_cannot_leave_the_store(server, name):
    refusal(server.post("/fit", json={"model": name, "target": "price", "rows": []}), 422, "invalid_option")
    refusal(server.predict(name), 422, "invalid_option")


def test_a_name_in_a_path_cannot_leave_the_store(server, model_file):
    refusal(server.put("/models/%2E%2E/file", content=model_file), 422, "invalid_option")
    refusal(server.delete("/models/%2E%2E"), 422, "invalid_option")
    refusal(server.get("/jobs/%2E%2E"), 404, "job_not_found")
