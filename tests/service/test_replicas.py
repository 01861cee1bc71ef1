"""Two servers on one S3 bucket."""

import io
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from obstore.store import S3Store

import glr_model
from tests.service.servers import SALES, SLOW_FIT, Minio, Server, as_csv, eventually, refusal

NO_METADATA = {"AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    if not shutil.which("minio"):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("no `minio` on PATH; install conda-forge's minio-server")
    minio = Minio(tmp_path_factory.mktemp("minio"))
    try:
        minio.start()
        yield minio
    finally:
        minio.stop()


@pytest.fixture(scope="module")
def replicas(s3, tmp_path_factory):
    with (
        Server(tmp_path_factory.mktemp("first"), s3.environment, store=s3.store) as first,
        Server(tmp_path_factory.mktemp("second"), s3.environment, store=s3.store) as second,
    ):
        yield first, second


def test_a_replica_follows_the_others_changes(replicas):
    first, second = replicas
    first.fit("followed")
    assert second.predict("followed").json() == first.predict("followed").json()
    first.fit("followed")
    eventually(lambda: second.predict("followed").json()["version"] == 2, seconds=5)
    second.put("/models/followed/live", json={"version": 1})
    eventually(lambda: first.predict("followed").json()["version"] == 1, seconds=5)
    first.delete("/models/followed")
    eventually(lambda: second.predict("followed").status_code == 404, seconds=5)


def test_racing_replicas_get_distinct_versions(replicas, model_file):
    with ThreadPoolExecutor(12) as threads:
        cards = threads.map(lambda server: server.put("/models/raced/file", content=model_file).json(), replicas * 6)
    assert sorted(card["version"] for card in cards) == list(range(1, 13))
    assert replicas[0].get("/models/raced").json()["versions"] == list(range(1, 13))


def test_any_replica_reports_and_cancels_a_job(replicas):
    first, second = replicas
    job = first.start_job(SLOW_FIT)
    second.job_when(job, "running")
    assert second.delete(job).json()["status"] == first.get(job).json()["status"] == "cancelled"
    eventually(lambda: 'glr_jobs_total{kind="fit",status="cancelled"} 1' in first.get("/metrics").text, seconds=10)


def test_loaded_models_outlast_the_store(replicas, s3, model_file):
    first, second = replicas
    first.put("/models/lasting/file", content=model_file)
    before = second.predict("lasting").json()
    s3.freeze()
    assert second.get("/ready", timeout=5).json() == {"status": "ready", "store": "unavailable"}
    assert second.predict("lasting").json() == before
    s3.stop()
    refusal(second.put("/models/lasting/file", content=model_file), 503, "store_unavailable")
    refusal(second.post("/fit", json={"columns": SALES, "target": "price"}), 503, "store_unavailable")
    assert second.get("/ready").json() == {"status": "ready", "store": "unavailable"}
    assert second.predict("lasting").json() == before
    assert second.post("/predict", data={"model": "lasting"}, files={"file": as_csv(SALES)}).status_code == 200
    s3.start()
    assert first.put("/models/lasting/file", content=model_file).json()["version"] == 2
    eventually(lambda: second.predict("lasting").json()["version"] == 2, seconds=5)


@pytest.mark.parametrize("keys_in", ["variables", "a profile"])
def test_files_on_s3_are_streamed_into_a_fit(s3, tmp_path, keys_in):
    environment = s3.environment | NO_METADATA | {"HOME": str(tmp_path)}
    if keys_in == "a profile":
        keys = [f"{name.lower()}={environment.pop(name)}" for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")]
        (tmp_path / ".aws").mkdir()
        (tmp_path / ".aws/credentials").write_text("\n".join(["[default]", *keys]))
    bucket = S3Store("models", client_options={"allow_http": True}, config=_client_settings(s3))
    frame, parquet = pl.DataFrame(SALES), io.BytesIO()
    frame[:120].write_parquet(parquet)
    bucket.put("sales/a.parquet", parquet.getvalue())
    bucket.put("sales/b.csv", frame[120:].write_csv().encode())
    bucket.put("sales-of-cars/c.csv", b"wheels,price\n4,9000\n")
    command = [Path(sys.executable).with_name("glr"), "fit", "s3://models/sales", "--target=price", "--json"]
    printed = subprocess.check_output([*command, "--feature-map=linear"], cwd=tmp_path, env=environment)
    whole = glr_model.fit(SALES, target="price", feature_map="linear")
    assert json.loads(printed)["train"] == pytest.approx(whole.card["train"])


@pytest.mark.parametrize(
    ("address", "rows"),
    [
        ("/*.csv", 3),
        ("/**/*.csv", 3 + 6 + 12),
        ("/*/*.csv", 6),
        ("/**", 3 + 6 + 12 + 48),
        ("", 3 + 6 + 12 + 48),
        ("/", 3 + 6 + 12 + 48),
        ("/old/part-00000", 48),
        ("/_temporary/*", 24),
        ("/_*/?.csv", 24),
    ],
)
def test_an_address_takes_the_same_files_on_s3_as_on_disk(s3, tmp_path, monkeypatch, address, rows):
    bucket = S3Store("models", client_options={"allow_http": True}, config=_client_settings(s3))
    names = ["a.csv", "old/a.csv", "old/er/a.csv", "_temporary/a.csv", "old/part-00000", ".a.csv"]
    for power, name in enumerate(names):
        data = pl.DataFrame(SALES)[: 3 * 2**power].write_csv().encode()
        bucket.put(f"tree/{name}", data)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in (s3.environment | NO_METADATA).items():
        monkeypatch.setenv(name, value)
    assert [glr_model.inspect(f"{root}{address}")["n_rows"] for root in (tmp_path, "s3://models/tree")] == [rows] * 2


def _client_settings(s3):
    return {name.lower(): value for name, value in s3.environment.items() if name != "AWS_ALLOW_HTTP"}
