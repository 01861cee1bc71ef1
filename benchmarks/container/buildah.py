"""Building and running the image with no Docker engine and no registry."""

import json
import os
import resource
import shutil
import signal
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.service.servers import eventually

from ..processes import family

PROJECT = Path(__file__).parents[2]
BASE, IMAGE = "glr-base", "glr"
_TRUSTED = "/etc/ssl/certs/ca-certificates.crt"
_ONLY_LOCAL_IMAGES = {
    "default": [{"type": "reject"}],
    "transports": {"containers-storage": {"": [{"type": "insecureAcceptAnything"}]}},
}


class Buildah:
    """Keeps all its images and containers in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.command = ["buildah", "--storage-driver=vfs", f"--root={folder / 'images'}", f"--runroot={folder / 'run'}"]
        policy = folder / "policy.json"
        policy.write_text(json.dumps(_ONLY_LOCAL_IMAGES))
        self._policy = f"--signature-policy={policy}"
        # buildah's own limits are higher than a sandbox may allow.
        limits = {"nofile": resource.RLIMIT_NOFILE, "nproc": resource.RLIMIT_NPROC}
        self._isolation = ["--isolation=chroot", "--pull=never", self._policy]
        self._isolation += [
            "--ulimit={}={}:{}".format(name, *resource.getrlimit(each)) for name, each in limits.items()
        ]

    def __call__(self, *arguments: str | Path) -> str:
        return subprocess.run([*self.command, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def make_base(self) -> None:
        """Debian with Python and pip stands in for the image that the Dockerfile names. It is made once."""
        if BASE in self("images", "--format={{.Name}}"):
            return
        with tempfile.TemporaryDirectory(dir=self.folder) as root:
            packages = "--include=python3,python3-pip,ca-certificates"
            subprocess.run(["debootstrap", "--variant=minbase", packages, "bookworm", root], check=True)
            shutil.rmtree(Path(root, "var/cache/apt/archives"))
            Path(root).chmod(0o755)
            # The build fetches packages as this machine does, so it trusts what this machine trusts.
            shutil.copy(ssl.get_default_verify_paths().cafile or _TRUSTED, f"{root}{_TRUSTED}")
            container = self("from", "scratch")
            self("add", "--quiet", container, root, "/")
        variables = [f"SSL_CERT_FILE={_TRUSTED}", f"PIP_CERT={_TRUSTED}", f"PATH=/usr/sbin:/usr/bin:{os.defpath}"]
        self("config", *(f"--env={each}" for each in variables), container)
        self("commit", "--quiet", "--rm", self._policy, container, BASE)

    def build(self) -> None:
        # Docker's format, since the OCI one has no place for a health check.
        options = ["--format=docker", f"--build-arg=BASE={BASE}", f"--tag={IMAGE}", "--network=host"]
        subprocess.run([*self.command, "build", *self._isolation, *options, PROJECT], check=True)
        self("rm", "--all")
        self("rmi", "--prune")

    def image_settings(self) -> dict:
        return json.loads(self("inspect", "--type=image", IMAGE))["Docker"]["config"]

    def new_container(self) -> str:
        return self("from", *self._isolation, IMAGE)


class Container:
    """The image as a service of the compose file, read-only and with no capabilities."""

    def __init__(self, buildah: Buildah, service: dict, volumes: Path) -> None:
        self._name, self._image = buildah.new_container(), buildah.image_settings()
        self._log = volumes / f"{self._name}.log"
        self.root = Path(buildah("mount", self._name))
        self._run = [*buildah.command, "run", "--isolation=chroot", "--network=host", "--cap-drop=all"]
        self._run += [f"--env={name}={value}" for name, value in service["environment"].items()]
        for volume in service.get("volumes", []):
            # A new volume starts as a copy of the image's folder, with its owner, as under Docker.
            if not (folder := volumes / volume["source"]).exists():
                subprocess.run(["cp", "-a", f"{self.root}{volume['target']}", folder], check=True)
            self._run.append(f"--volume={folder}:{volume['target']}")
        # buildah must write to the root itself, so it is each folder in it that is made read-only.
        for folder in ("opt", "usr", "var", "tmp", "home", "run/lock"):
            self._run.append(f"--volume={self.root / folder}:/{folder}:ro")

    def run(self, *command: str, given: bytes | None = None) -> subprocess.CompletedProcess:
        return subprocess.run([*self._run, self._name, "--", *command], input=given or b"", capture_output=True)

    def is_healthy(self) -> bool:
        return self.run(*self._image["Healthcheck"]["Test"][1:]).returncode == 0

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Gives the server's process id once it is healthy. Afterwards `stopped` is its (status, seconds to stop)."""
        command = [*self._run, self._name, "--", *self._image["Entrypoint"], *self._image["Cmd"]]
        with self._log.open("ab") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            eventually(lambda: process.poll() is not None or self.is_healthy(), 120)
            assert process.poll() is None, self.log()
            yield _server_among(process.pid)
        finally:
            if process.poll() is None:
                asked = time.monotonic()
                os.kill(_server_among(process.pid), signal.SIGTERM)
                self.stopped = process.wait(60), time.monotonic() - asked

    def log(self) -> str:
        return self._log.read_text()


def _server_among(pid: int) -> int:
    return next(each for each in family(pid) if Path(f"/proc/{each}/comm").read_text() == "glr\n")
