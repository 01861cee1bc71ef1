import json
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from service.errors import JobNotFound
from service.jobs.records import KEPT_DAYS, JobRecords, new_job
from service.storage.store import Store
from tests.service.servers import SALES, SLOW_FIT, Server, eventually, is_running, refusal

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="finds worker processes through /proc")


@pytest.fixture(scope="module")
def narrow(tmp_path_factory, model_file):
    """One job runs and one waits."""
    with Server(tmp_path_factory.mktemp("narrow"), job_workers=1, job_queue=1) as server:
        server.put("/models/default/file", content=model_file)
        yield server


def running_job(server):
    location = server.start_job(SLOW_FIT)
    server.job_when(location, "running")
    return location


def test_a_job_ends_with_what_the_call_would_have_answered(server):
    body = {"model": "later", "columns": SALES, "target": "price", "feature_map": "linear"}
    location = server.start_job(body)
    job = server.job_when(location, "done", "failed")
    assert (job["progress"], job["result"]) == (1, server.get("/models/later").json())
    assert server.delete(location).json() == job
    body["target"] = "prize"
    failed = server.job_when(server.start_job(body), "done", "failed")
    assert (failed["status"], failed["error"]) == ("failed", server.post("/fit", json=body).json())
    refusal(server.get("/jobs/" + "0" * 24), 404, "job_not_found")


@linux_only
def test_a_full_queue_refuses_and_cancelling_frees_it_while_serving_goes_on(narrow):
    running, waiting = running_job(narrow), narrow.start_job(SLOW_FIT)
    full = narrow.post("/fit", json=SLOW_FIT)
    refusal(full, 429, "busy")
    assert int(full.headers["Retry-After"]) > 0
    assert narrow.get("/health").status_code == narrow.predict("default").status_code == 200
    assert [narrow.get(job).json()["status"] for job in (running, waiting)] == ["running", "queued"]
    for job in (waiting, running):
        assert narrow.delete(job).json()["status"] == narrow.get(job).json()["status"] == "cancelled"
    eventually(lambda: not narrow.children())
    assert narrow.get("/models/default").json()["versions"] == [1]


@linux_only
def test_a_fit_stops_when_its_caller_leaves(narrow):
    body = json.dumps(SLOW_FIT).encode()
    with socket.create_connection((narrow.base_url.host, narrow.base_url.port)) as connection:
        connection.sendall(b"POST /fit HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        eventually(narrow.children)
    eventually(lambda: not narrow.children(), seconds=5)


@linux_only
def test_a_fit_that_dies_fails_alone(narrow):
    doomed = running_job(narrow)
    spared = narrow.start_job({"model": "spared", "columns": SALES, "target": "price", "feature_map": "linear"})
    (worker,) = narrow.children()
    os.kill(worker, signal.SIGKILL)
    assert narrow.job_when(doomed, "failed")["error"]["code"] == "interrupted"
    assert narrow.job_when(spared, "done", "failed")["result"]["version"] == 1


@linux_only
def test_a_crash_leaves_nothing_running_and_loses_no_version(tmp_path, model_file):
    with Server(tmp_path) as crashing:
        crashing.put("/models/default/file", content=model_file)
        before, job = crashing.predict("default").json(), running_job(crashing)
        (worker,) = crashing.children()
        crashing.stop(signal.SIGKILL)
    eventually(lambda: not is_running(worker), seconds=10)
    with Server(tmp_path, job_silence_seconds=1, job_seconds=0.1) as restarted:
        assert restarted.predict("default").json() == before
        assert restarted.job_when(job, "failed")["error"]["code"] == "interrupted"
        assert "GLR_JOB_SECONDS" in refusal(restarted.post("/fit", json=SLOW_FIT), 422, "timed_out")
        eventually(lambda: not restarted.children())


@linux_only
def test_sigterm_ends_jobs_and_answers_those_who_wait(tmp_path):
    with Server(tmp_path, stop_seconds=1) as server, ThreadPoolExecutor() as threads:
        job, waiting = running_job(server), threads.submit(server.post, "/fit", json=SLOW_FIT)
        workers = eventually(lambda: len(pids := server.children()) == 2 and pids)
        assert server.stop() == 0
        refusal(waiting.result(), 503, "interrupted")
    assert not any(map(is_running, workers))
    assert JobRecords(Store(str(server.store)), 3600).read(job.rpartition("/")[2])["status"] == "failed"


def test_a_job_has_one_verdict(tmp_path):
    records, (cancelled, finishing) = JobRecords(Store(str(tmp_path)), 60), (new_job("fit"), new_job("fit"))
    records.save(cancelled)
    records.save(finishing)
    records.cancel(cancelled["id"])
    assert records.decide(cancelled["id"], "finishing") == "cancelled"
    records.decide(finishing["id"], "finishing")
    assert records.cancel(finishing["id"])["status"] != "cancelled"


def test_old_jobs_are_forgotten(tmp_path):
    records, (old, recent) = JobRecords(Store(str(tmp_path)), 60), (new_job("fit"), new_job("fit"))
    records.save(old)
    records.save(recent)
    path = tmp_path / "jobs" / f"{old['id']}.json"
    os.utime(path, (0, path.stat().st_mtime - (KEPT_DAYS + 1) * 86_400))
    records.sweep()
    assert records.read(recent["id"]) == recent
    with pytest.raises(JobNotFound):
        records.read(old["id"])


def test_a_jobs_process_waits_on_no_standard_input(server):
    """On Windows, a thread that waited there would hang the loading of SciPy."""
    assert server.post("/inspect", json={"columns": SALES}).is_success
    assert {str(Path(f"/proc/{pid}/fd/0").readlink()) for pid in server.children()} == {"/dev/null"}


def test_every_thread_of_a_jobs_process_gives_way_to_serving(tmp_path):
    with Server(tmp_path, threads=2) as server:
        server.fit("any")
        (job,), serving = server.children(), server.process.pid
        priorities = {os.getpriority(os.PRIO_PROCESS, int(each.name)) for each in Path(f"/proc/{job}/task").iterdir()}
        assert priorities == {min(os.getpriority(os.PRIO_PROCESS, serving) + 10, 19)}
        assert os.getsid(job) == os.getsid(serving) and os.getpgid(job) != os.getpgid(serving)
