"""What an S3 server may do, and how one is found, against stand-ins on loopback."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from glr_model.data.s3 import open_bucket
from service.errors import InvalidSetting, StoreUnavailable
from service.operations import Operations
from service.server import serve
from service.settings import Settings
from service.storage.store import Store

BUCKET = "s3://models/glr"


class Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        s3, key, body = self.server, urlsplit(self.path).path, self.rfile.read(int(self.headers["Content-Length"]))
        s3.heard.append(self.headers)
        mishap = s3.mishaps.pop(0) if s3.mishaps else None
        if mishap == "garble":
            # Neither a reply nor a clean close, either of which the client would deal with itself.
            self.wfile.write(b"not a reply\r\n\r\n")
        elif mishap == "conflict":
            self.reply(409)
        elif s3.conditional and "If-None-Match" in self.headers and key in s3.objects:
            self.reply(412)
        else:
            s3.objects[key] = body
            self.reply(200)

    def do_GET(self):
        body = b"<ListBucketResult/>" if "list-type" in self.path else self.server.objects.get(self.path)
        self.reply(404 if body is None else 200, body or b"")

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(200, b"<DeleteResult><Deleted><Key>draft</Key></Deleted></DeleteResult>")

    def reply(self, status, body=b""):
        self.send_response(status)
        self.send_header("ETag", '"1"')
        self.send_header("Last-Modified", self.date_time_string())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *words):
        pass


@contextmanager
def stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as s3:
        s3.url, s3.objects, s3.heard, s3.mishaps = f"http://127.0.0.1:{s3.server_port}", {}, [], []
        s3.conditional = True
        threading.Thread(target=s3.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield s3
        finally:
            s3.shutdown()


@pytest.fixture
def s3(monkeypatch, tmp_path):
    """The environment leads to the stand-in and to files of the test's own, and nowhere else."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "BOTO_")) or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    with stand_in() as s3:
        settings = {"ACCESS_KEY_ID": "user", "SECRET_ACCESS_KEY": "password", "EC2_METADATA_DISABLED": "true"}
        for name, value in (settings | {"ENDPOINT": s3.url, "ALLOW_HTTP": "true"}).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        yield s3


@pytest.mark.parametrize("mishap", ["garble", "conflict"])
def test_a_conditional_write_that_did_not_happen_is_sent_again(s3, mishap):
    s3.mishaps = [mishap] * 2
    assert Store(BUCKET).create("record", b"first")
    assert not Store(BUCKET).create("record", b"second")
    assert s3.objects == {"/models/glr/record": b"first"}


def test_endless_conflicts_are_no_success(s3, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    s3.mishaps = ["conflict"] * 100
    with pytest.raises(StoreUnavailable, match="conflicting"):
        Store(BUCKET).create("record", b"first")


def test_a_bucket_that_overwrites_is_refused(s3, model_file, monkeypatch):
    s3.conditional = False
    for preparation in ("size_thread_pools", "start_logging"):
        monkeypatch.setattr(f"service.server.{preparation}", lambda *given: None)
    with pytest.raises(InvalidSetting, match="If-None-Match"):
        serve(Settings(store=BUCKET, port=0), lambda url: pytest.fail("it started"))
    with pytest.raises(InvalidSetting, match="If-None-Match"):
        Operations(Settings(store=BUCKET)).add("homes", model_file)
    assert not any("records" in key for key in s3.objects)


def test_the_environments_client_settings_hold(s3, monkeypatch):
    with stand_in() as proxy:
        monkeypatch.setenv("AWS_PROXY_URL", proxy.url)
        monkeypatch.setenv("AWS_USER_AGENT", "valuers")
        Store(BUCKET).write("record", b"first")
    assert [headers["User-Agent"] for headers in proxy.heard] == ["valuers"] and not s3.heard


@pytest.mark.parametrize("profile", ["default", "office"])
def test_a_profile_gives_the_keys_and_the_region(s3, monkeypatch, tmp_path, profile):
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY"):
        monkeypatch.delenv(f"AWS_{name}")
    with pytest.raises(InvalidSetting, match="no credentials"):
        Store(BUCKET)
    if profile != "default":
        monkeypatch.setenv("AWS_PROFILE", profile)
        with pytest.raises(InvalidSetting, match=profile):
            Store(BUCKET)
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(f"[{profile}]\naws_access_key_id=clerk\naws_secret_access_key=secret\n")
    (tmp_path / ".aws/config").write_text(f"[profile {profile}]\nregion=eu-west-3\n")
    Store(BUCKET).write("record", b"first")
    assert "Credential=clerk/" in s3.heard[0]["Authorization"] and "/eu-west-3/" in s3.heard[0]["Authorization"]


def test_a_profile_gives_the_endpoint(s3, monkeypatch, tmp_path):
    monkeypatch.delenv("AWS_ENDPOINT")
    monkeypatch.setenv("AWS_PROFILE", "office")
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text(f"[profile office]\nendpoint_url={s3.url}\n")
    # Only opened: were the endpoint missed, a request would leave this machine.
    assert open_bucket(BUCKET).config["endpoint"] == s3.url
