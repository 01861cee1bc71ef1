from tests.service.servers import Server

# As a Windows registry can have it.
MISLEADING = "import mimetypes; mimetypes.add_type('text/plain', '.js')"


def test_scripts_keep_their_type_whatever_the_system_says(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(MISLEADING)
    with Server(tmp_path, {"PYTHONPATH": str(tmp_path)}) as server:
        for path in ("/static/js/main.js", "/docs/static/swagger-ui-bundle.js"):
            assert server.get(path).headers["content-type"].startswith("text/javascript")
