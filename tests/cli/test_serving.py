import json
import re
import shlex
from contextlib import contextmanager

import httpx2
import numpy as np
import pytest

from service import demo
from service.cli import COMMANDS
from service.operations import Operations
from service.settings import Settings
from service.storage.keys import ensure_key
from service.storage.store import Store


@contextmanager
def serving(glr, *words):
    """The words of the call that the server says to try."""
    with glr.start("serve", "--demo", "--port", "0", "--no-access-log", *words) as server:
        try:
            yield shlex.split(next(line for line in server.stdout if "curl" in line))
        finally:
            server.terminate()
    assert server.returncode == 0


def test_the_demo_answers_the_call_that_it_prints_and_json_is_the_http_body(glr):
    with serving(glr) as (_, url, _, body), httpx2.Client(base_url=url.removesuffix("/predict")) as client:
        assert json.loads(body)["rows"] == [{"sqft": 1850, "zip": "02139"}]
        (prediction,) = client.post("/predict", json=json.loads(body)).json()["predictions"]
        sales = {name: np.array(column) for name, column in demo.made_up_sales().items()}
        alike = (sales["zip"] == "02139") & (abs(sales["sqft"] - 1850) < 400) & (sales["date"] > "2025-07")
        assert prediction["value"] == pytest.approx(np.median((1850 * sales["price"] / sales["sqft"])[alike]), rel=0.06)
        assert "warnings" not in prediction
        assert "made-up" in client.get("/models/demo").json()["description"]

        assert glr.json("models", "--model", "demo") == client.get("/models/demo").json()
        for call in ("predict", "evaluate"):
            over_http = client.post(f"/{call}", files={"file": (glr.folder / "new.csv").read_bytes()})
            assert glr.json(call, "new.csv") == over_http.json()

    settings = Settings(store=str(glr.folder / "glr-store"))
    demo.ensure_demo(settings)
    assert Operations(settings).card("demo")["versions"] == [1]


def test_a_users_own_model_named_demo_is_left_alone(tmp_path):
    settings = Settings(store=str(tmp_path))
    sales = {"rooms": [1, 2, 3], "price": [2, 4, 7]}
    Operations(settings).fit(sales, {"model": "demo", "target": "price", "feature_map": "linear"})
    assert demo.ensure_demo(settings) == {"rooms": 2}
    assert Operations(settings).card("demo")["versions"] == [1]


def test_key_prints_the_key_in_force(glr):
    assert "holds no key" in glr.refusal("key")
    key = ensure_key(Store(str(glr.folder / "other")))
    assert glr("key", variables={"GLR_STORE": "other"}) == f"{key}\n"
    assert glr("key", "--store", "other", variables={"GLR_API_KEY": "chosen"}) == "chosen\n"


def test_each_setting_but_the_keys_is_an_option_that_names_its_variable(glr):
    shown = glr("serve", "--help")
    for name in Settings.model_fields:
        offered = f"--{name.replace('_', '-')} " in shown
        assert offered == (name not in ("api_key", "predict_key"))
        assert not offered or f"GLR_{name.upper()}]" in shown
    assert "GLR_WORKERS" in glr.refusal("serve", "--workers", "0")


def test_help_lists_the_commands_without_importing_them(glr):
    done = glr.run("--help", variables={"PYTHONPROFILEIMPORTTIME": "1"})
    assert all(f"  {name} " in done.stdout for name in COMMANDS)
    assert "typer" in done.stderr and not re.search(r"\| +(numpy|rich|fastapi|glr_model)$", done.stderr, re.MULTILINE)
