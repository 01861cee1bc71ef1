import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from glr_model.limits import DEFAULT_LIMITS
from service.errors import InvalidSetting
from service.settings import Settings
from service.threads import usable_cpus


def test_every_limit_is_a_variable(monkeypatch):
    for name in asdict(DEFAULT_LIMITS):
        monkeypatch.setenv(f"GLR_{name.upper()}", "77")
    assert set(asdict(Settings.load().limits).values()) == {77}


def test_an_argument_overrides_its_variable_and_an_empty_variable_is_unset(monkeypatch):
    for name, value in {"GLR_PORT": "9000", "GLR_WORKERS": "3", "GLR_API_KEY": ""}.items():
        monkeypatch.setenv(name, value)
    settings = Settings.load(port=9001, workers=None)
    assert (settings.port, settings.workers, settings.api_key) == (9001, 3, None)


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("GLR_WORKERS", "many")
    with pytest.raises(InvalidSetting, match="GLR_WORKERS"):
        Settings.load()


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    assert [name for name in Settings.model_fields if f"`GLR_{name.upper()}`" not in page] == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "100000 100000\n"}, 1),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({}, 64),
        ({"cpu.max": "max 100000\n", "pod/cpu.max": "200000 100000\n", "pod/app/cpu.max": "400000 100000\n"}, 2),
        ({"pod/app/cpu.max": "400000 100000\n", "other/cpu.max": "100000 100000\n"}, 4),
        ({"cpu/job/cpu.cfs_quota_us": "300000\n", "cpu/job/cpu.cfs_period_us": "100000\n"}, 3),
    ],
)
def test_threads_follow_the_quota_not_the_host(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    groups = {"proc/self/cgroup": "2:cpu,cpuacct:/job\n0::/pod/app\n"}
    for name, text in (groups | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cpus(tmp_path) == expected


def test_a_serving_process_sizes_blas_and_loads_no_heavy_library(server):
    script = f"""
import sys, service.server as server
server.size_thread_pools(1)
import service.operations, threadpoolctl
assert "fastapi" not in sys.modules
assert {{pool["num_threads"] for pool in threadpoolctl.threadpool_info()}} <= {{1}}
import service.http.app
operations = service.operations.Operations(server.Settings(store={str(server.store)!r}))
operations.predict([{{"sqft": 1850, "beds": 3, "zip": "02139", "date": "2024-05-01"}}], {{"model": "homes"}}).reply()
print(sorted({{"polars", "scipy", "joblib"}} & sys.modules.keys()))
"""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "[]"
