"""Ordinary clients, with their defaults, and the headers that they send and read."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import polars as pl
import pytest

from service.errors import NotAcceptable
from service.http.negotiation import media_type, prefers_async
from service.replies import ARROW, CSV, JSON
from tests.service.servers import HOUSE, SALES, Server, as_csv, refusal

NODE = "fetch(process.argv[1], {method: 'POST', body: fs.readFileSync(process.argv[2])}).then(r => r.text())"
PYTHON = "import sys, urllib.request as web; print(web.urlopen(sys.argv[1], open(sys.argv[2], 'rb')).read().decode())"
CLIENTS = {
    "java": ["java", Path(__file__).with_name("clients") / "Post.java", "{url}", "{file}"],
    "node": ["node", "-e", f"{NODE}.then(console.log)", "{url}", "{file}"],
    "python": [sys.executable, "-c", PYTHON, "{url}", "{file}"],
    "curl": ["curl", "-s", "{url}", "--data-binary", "@{file}"],
    "curl --http2": ["curl", "-s", "--http2", "-w", r"\n", "{url}", "{url}", "--data-binary", "@{file}"],
}


def run(command, **places):
    if not shutil.which(command[0]) and not os.environ.get("CI"):
        pytest.skip(f"needs {command[0]}")
    command = [
        str(word) if word != "{url}" and "{file}" not in str(word) else word.format(**places) for word in command
    ]
    direct = os.environ | {"no_proxy": "*", "NO_PROXY": "*"}
    return [json.loads(line) for line in subprocess.check_output(command, env=direct, timeout=120).splitlines()]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_post_is_answered(server, tmp_path, client):
    body = {"model": "homes", "rows": [HOUSE] * 200}
    (tmp_path / "body").write_text(json.dumps(body))
    replies = run(CLIENTS[client], url=f"{server.url}/predict", file=tmp_path / "body")
    assert replies and replies == [server.post("/predict", json=body).json()] * len(replies)


def test_a_large_form_is_read_from_a_client_that_offers_http2(server, tmp_path):
    (tmp_path / "sales").write_bytes(as_csv({name: values * 200 for name, values in SALES.items()}))
    command = ["curl", "-s", "--http2", "{url}", "-F", "file=@{file}", "-F", "model=homes"]
    (reply,) = run(command, url=f"{server.url}/predict", file=tmp_path / "sales")
    assert len(reply["predictions"]) == 40_000


def test_a_form_that_is_cut_short_is_refused(server):
    form = server.build_request("POST", "/inspect", files={"file": as_csv(SALES)})
    cut = server.post("/inspect", content=form.read()[:-100], headers={"Content-Type": form.headers["Content-Type"]})
    assert "cut short" in refusal(cut, 422, "invalid_body")


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
def test_workers_on_every_ipv6_address_answer_on_ipv4_too(tmp_path):
    with Server(tmp_path, host="::", workers=2, api_key="secret") as server:
        for host in ("127.0.0.1", "[::1]"):
            assert httpx2.get(f"http://{host}:{server.base_url.port}/health", trust_env=False, timeout=60).is_success


@pytest.mark.parametrize(
    ("accept", "kind"),
    [
        ("", JSON),
        ("text/*", CSV),
        ("TEXT/CSV ; charset=utf-8 ; Q=0.9, application/json;q=0.8", CSV),
        ("text/csv;q=0.5, */*", JSON),
        ("*/*, text/csv", CSV),
        ("*/*, application/json;q=0", CSV),
        ("text/*, text/csv;q=0", JSON),
        ("application/*", JSON),
        (f"{ARROW}, application/json", ARROW),
        ('text/html;note="a, text/csv"', JSON),
        ("text/html, image/gif, *; q=.2, */*; q=.2", JSON),
    ],
)
def test_accept_is_read_by_weight_then_exactness(accept, kind):
    assert media_type(accept.encode(), (JSON, CSV, ARROW)) == kind


def test_accept_may_rule_out_every_format():
    with pytest.raises(NotAcceptable):
        media_type(b"text/html, */*;q=0", (JSON, CSV))


def test_only_the_preference_itself_asks_for_a_job():
    assert all(map(prefers_async, [b"Respond-Async", b"wait=9 , respond-async; x=1", b'respond-async=""']))
    assert not any(map(prefers_async, [b"not-respond-async", b'x="a, respond-async"', b"x; respond-async", b""]))


def test_arrow_may_be_asked_for(server):
    reply = server.post("/predict", json={"model": "homes", "rows": [HOUSE]}, headers={"Accept": ARROW})
    assert (reply.headers["Content-Type"], reply.headers["X-Model-Version"]) == (ARROW, "1")
    assert pl.read_ipc_stream(reply.content)["low"][0] == server.predict("homes").json()["predictions"][0]["low"]


def test_a_repeated_header_is_one_list(server):
    for lines in (["text/csv", "application/json;q=0.1"], ["application/json;q=0.1", "text/csv"]):
        reply = server.post(
            "/predict", json={"model": "homes", "rows": [HOUSE]}, headers=[("Accept", v) for v in lines]
        )
        assert reply.headers["Content-Type"].startswith(CSV)
    body = {"columns": SALES, "target": "price", "candidates": ["linear"]}
    started = server.post("/compare", json=body, headers=[("Prefer", "handling=lenient"), ("Prefer", "respond-async")])
    assert server.job_when(started.headers["Location"], "done", "failed")["status"] == "done"


def test_head_is_allowed_wherever_get_is(server):
    assert server.post("/models/homes").headers["Allow"] == "DELETE, GET, HEAD"
    assert server.head("/predict").headers["Allow"] == "POST"
