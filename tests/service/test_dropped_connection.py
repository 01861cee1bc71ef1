"""A conditional write whose connection drops, against a stand-in for S3 on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from service.storage.store import Store


def test_a_conditional_write_is_sent_again_after_a_dropped_connection(monkeypatch):
    bodies = []

    class ForgetfulS3(BaseHTTPRequestHandler):
        def do_PUT(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            if len(bodies) == 1:
                # Neither a reply nor a clean close, either of which the client would deal with itself.
                self.wfile.write(b"not a reply\r\n\r\n")
                return
            self.send_response(200)
            self.send_header("ETag", '"1"')
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), ForgetfulS3) as s3:
        threading.Thread(target=s3.serve_forever, args=(0.01,), daemon=True).start()
        settings = {"ACCESS_KEY_ID": "user", "SECRET_ACCESS_KEY": "password", "REGION": "us-east-1"}
        for name, value in (
            settings | {"ENDPOINT": f"http://127.0.0.1:{s3.server_port}", "ALLOW_HTTP": "true"}
        ).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        try:
            assert Store("s3://models/glr").create("record", b"first")
        finally:
            s3.shutdown()
    assert bodies == [b"first"] * 2
