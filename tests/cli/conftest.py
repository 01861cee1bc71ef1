import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.service.servers import as_csv
from tests.support import made_up_sales


class Glr:
    """The installed script, run in a folder of its own. Its store is the default one there."""

    def __init__(self, folder):
        self.folder = folder
        # With no bytecode kept, every run would compile the project again.
        unwanted = ("GLR_", "AWS_", "PYTHONDONTWRITEBYTECODE")
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}

    def start(self, *words, variables=None, **streams):
        command = [Path(sys.executable).with_name("glr"), *words]
        environment = self._environment | {"GLR_THREADS": "1", "TERM": "xterm", "COLUMNS": "100"} | (variables or {})
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        return subprocess.Popen(command, cwd=self.folder, env=environment, encoding="utf-8", **streams)

    def run(self, *words, given=None, variables=None):
        process = self.start(*words, variables=variables)
        output, messages = process.communicate(given, timeout=60)
        return subprocess.CompletedProcess(words, process.returncode, output, messages)

    def __call__(self, *words, **options):
        done = self.run(*words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options))

    def refusal(self, *words, **options):
        done = self.run(*words, **options)
        assert (done.returncode, done.stdout) == (1, "")
        assert done.stderr.startswith("Error: ") and done.stderr.count("\n") == 1
        return done.stderr

    def on_terminal(self, *words):
        screen, device = pty.openpty()
        shown = b""
        with self.start(*words, stdout=device, stderr=device), os.fdopen(screen, "rb", buffering=0) as reader:
            os.close(device)
            with suppress(OSError):
                while block := reader.read(4096):
                    shown += block
        return shown.decode()


@pytest.fixture(scope="session")
def first_fit(tmp_path_factory):
    """A folder with sales.csv and new.csv, and what fitting version 1 there gave."""
    glr = Glr(tmp_path_factory.mktemp("cli"))
    (glr.folder / "sales.csv").write_bytes(as_csv(made_up_sales(300)))
    (glr.folder / "new.csv").write_bytes(as_csv(made_up_sales(60, seed=1)))
    return glr.folder, glr.run("fit", "sales.csv", "--target", "price", "--feature-map", "linear")


@pytest.fixture
def glr(first_fit, tmp_path):
    shutil.copytree(first_fit[0], tmp_path, dirs_exist_ok=True)
    return Glr(tmp_path)
