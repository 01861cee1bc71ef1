"""One server with two workers, and what its metrics and log show."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from service.logs import describe_fault
from tests.service.servers import HOUSE, SALES, Server, eventually, is_running


def workers_seen(server):
    """A request's id starts with its worker's."""
    with ThreadPoolExecutor(4) as threads:
        responses = threads.map(lambda _: server.get("/health", headers={"Connection": "close"}), range(12))
    return {response.headers["X-Request-ID"].partition("-")[0] for response in responses}


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    # So slow to look at the store that only the workers' own signal can keep them in step.
    with Server(tmp_path_factory.mktemp("pair"), workers=2, refresh_seconds=3600) as server:
        eventually(lambda: len(workers_seen(server)) == 2)
        yield server


def metric(server, name, **labels):
    samples = [
        sample for family in text_string_to_metric_families(server.get("/metrics").text) for sample in family.samples
    ]
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def test_every_worker_follows_a_change_at_once(pair, model_file):
    pair.put("/models/shared/file", content=model_file)
    assert pair.versions_served("shared") == {1}
    pair.fit("shared")
    assert pair.versions_served("shared") == {2}
    pair.put("/models/shared/live", json={"version": 1})
    assert pair.versions_served("shared") == {1}
    pair.delete("/models/shared")
    assert pair.versions_served("shared") == {None}
    assert metric(pair, "glr_jobs_total", kind="fit", status="done") == 1


def test_metrics_add_up_over_the_workers(pair, model_file):
    def answered():
        return metric(pair, "glr_requests_total", route="/predict", status="200")

    pair.put("/models/counted/file", content=model_file)
    before = answered()
    pair.versions_served("counted", times=40)
    pair.predict("counted", [HOUSE | {"sqft": None, "beds": None}, HOUSE | {"zip": "99999"}, HOUSE])
    eventually(lambda: answered() == before + 41, seconds=2)
    assert metric(pair, "glr_predicted_rows_total", model="counted") == 43
    for code in ("missing_value", "unseen_category"):
        assert metric(pair, "glr_warned_rows_total", model="counted", code=code) == 1
    assert metric(pair, "glr_request_seconds_count", route="/predict") >= 41


def test_the_log_has_request_ids_and_none_of_the_data(server):
    estimate = server.predict("homes", [HOUSE | {"zip": "Privet Drive"}]).json()["predictions"][0]["value"]
    server.predict("homes", [HOUSE | {"sqft": "Privet Drive"}])
    server.post("/fit", json={"columns": SALES, "target": "Privet Drive"})
    server.get("/Privet?Privet")
    untidy = server.get("/health", headers={"X-Request-ID": "Privet Drive"})
    response = server.post("/predict", json={"model": "homes", "rows": [HOUSE]}, headers={"X-Request-ID": "trace-7"})
    assert response.headers["X-Request-ID"] == "trace-7"
    line = eventually(lambda: next((line for line in server.log() if line.get("request_id") == "trace-7"), None))
    assert {"route": "/predict", "status": 200, "model": "homes", "version": 1, "rows": 1}.items() <= line.items()
    log = str(server.log())
    assert untidy.headers["X-Request-ID"] in log
    assert "Privet" not in log and f"{estimate}" not in log


def test_a_fault_is_logged_without_its_message():
    with pytest.raises(ValueError) as caught:
        float("Privet Drive")
    place, kind = describe_fault(caught.value)
    assert "test_workers.py" in place and kind == "ValueError"


@pytest.mark.skipif(sys.platform != "linux", reason="finds worker processes through /proc")
def test_a_second_server_cannot_share_the_port(pair, tmp_path):
    with pytest.raises(AssertionError, match="Cannot listen"):
        Server(tmp_path, workers=2, port=pair.base_url.port)


def test_workers_do_not_outlive_their_supervisor(pair):
    """Last in this file, as it ends the server."""
    workers = pair.children()
    assert len(workers) >= 2
    pair.stop(signal.SIGKILL)
    eventually(lambda: not any(map(is_running, workers)))
