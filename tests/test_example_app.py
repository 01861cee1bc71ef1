"""The TypeScript example: generated from a live server's OpenAPI document, type-checked, and run against it."""

import os
import shutil
import subprocess
from pathlib import Path

import httpx2
import pytest

from tests.service.servers import SALES, Server

APP = Path(__file__).parents[1] / "docs" / "example-app"


@pytest.mark.skipif(not shutil.which("npm") and not os.environ.get("CI"), reason="npm is not installed")
def test_the_example_app_prices_a_house_and_keeps_its_key(tmp_path):
    app = shutil.copytree(APP, tmp_path / "app", ignore=shutil.ignore_patterns("node_modules", "dist"))
    with Server(tmp_path / "glr", api_key="full-key", predict_key="app-key") as glr:
        glr.headers["Authorization"] = "Bearer full-key"
        glr.fit("demo", SALES, feature_map="auto")
        expected = glr.predict("demo", [{"sqft": 1850, "zip": "02139"}]).json()["predictions"][0]["value"]
        settings = {"cwd": app, "text": True}
        settings["env"] = os.environ | {"GLR_URL": glr.url, "GLR_PREDICT_KEY": "app-key", "PORT": "0"}
        if subprocess.run(
            ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", "--fetch-retries=0"], **settings
        ).returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("npm cannot install the example's packages")
        subprocess.run(["npm", "run", "build"], check=True, **settings)

        # The types are real: a misspelt field does not compile.
        source = (app / "server.ts").read_text()
        (app / "server.ts").write_text(source.replace("house.warnings", "house.warning"))
        assert "'warning'" in subprocess.run(["npx", "tsc", "--noEmit"], capture_output=True, **settings).stdout

        with subprocess.Popen(["node", "dist/server.js"], stdout=subprocess.PIPE, **settings) as process:
            try:
                url = process.stdout.readline().strip()
                priced, refused = (
                    httpx2.get(url, params={"sqft": sqft, "zip": "02139"}, trust_env=False).text
                    for sqft in ("1,850", "<b>big")
                )
            finally:
                process.terminate()
    assert f"About ${round(expected, -3):,.0f}." in priced
    assert "Knowing beds would narrow that most." in priced
    assert "is not a number" in refused and "<b>" not in refused
    assert "app-key" not in priced + refused
