"""What the compose file promises, checked on the built image. `python -m benchmarks.container` runs this."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2

from tests.service.servers import HOUSE, SALES, as_csv, eventually

from ..processes import family, status
from .buildah import PROJECT, Buildah, Container

# Here the services share one address.
_ADDRESSES = {"replica-1:8000": "127.0.0.1:8001", "replica-2:8000": "127.0.0.1:8002", "s3:9000": "127.0.0.1:9000"}


def check(claim: str, holds: object) -> None:
    print(f"{'ok    ' if holds else 'FAILED'}  {claim}", flush=True)
    if not holds:
        sys.exit(1)


def compose(*options: str, **variables: str) -> dict:
    """The file as Compose understands it, but for any .env of the user's."""
    with tempfile.TemporaryDirectory() as empty:
        command = ["docker-compose", "-f", PROJECT / "docker-compose.yml", "--project-directory", empty, *options]
        environment = {"PATH": os.environ["PATH"], "HOME": empty, **variables}
        text = subprocess.check_output([*command, "config", "--format=json"], env=environment, text=True)
    for name, address in _ADDRESSES.items():
        text = text.replace(name, address)
    return json.loads(text.replace("$$", "$"))


def client_of(port: int, container: Container) -> httpx2.Client:
    headers = {"Authorization": f"Bearer {container.run('glr', 'key').stdout.decode().strip()}"}
    return httpx2.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False)


def fit(client: httpx2.Client, **options: str) -> httpx2.Response:
    return client.post("/fit", files={"file": as_csv(SALES)}, data={"target": "price", **options})


def predict(client: httpx2.Client, **headers: str) -> httpx2.Response:
    return client.post("/predict", json={"rows": [HOUSE]}, headers=headers)


def one_server(buildah: Buildah, volumes: Path) -> None:
    services = compose()["services"]
    check("with no profile there is one service", list(services) == ["glr"])
    service = services["glr"]
    container = Container(buildah, service, volumes)
    megabytes = int(subprocess.check_output(["du", "-sm", container.root / "opt/glr"]).split()[0])
    print(f"        the image adds {megabytes} MiB to its base")
    check("nothing of the build is left in it", container.run("ls", "/opt", "/source").stdout == b"/opt:\nglr\n")
    system = ["(", "-path", "/proc", "-o", "-path", "/sys", "-o", "-path", "/dev", ")", "-prune", "-o"]
    writable = container.run("find", "/", *system, "!", "-type", "l", "-writable", "-print").stdout.split()
    check("it can write to nothing but its volume and /dev", writable == [b"/data"])
    check("the health check fails while nothing listens", not container.is_healthy())

    with container.serving() as pid, client_of(8000, container) as client:
        check("the health check passes, and the server runs as user 10001", status(pid, "Uid") == 10001)
        check("a call with no key is refused", predict(client, Authorization="").status_code == 401)
        check("with the key that `glr key` prints, an upload is fitted", fit(client).status_code == 201)
        before = predict(client).json()["predictions"]
        check("the page, /docs and the report are served", all(
            client.get(path).status_code == 200 for path in ("/", "/docs", "/models/default/report")
        ))  # fmt: skip
        large = {name: column * 500 for name, column in SALES.items()}
        scored = client.post("/predict", files={"file": as_csv(large)}, headers={"Accept": "text/csv"})
        check("a file too large to be spooled in memory by default is scored", scored.text.count("\n") == 100_001)
        scored = container.run("glr", "predict", "-", given=as_csv(SALES))
        check("the command line works on the same store", scored.stdout.count(b"\n") == len(SALES["price"]) + 1)
        processes, key = family(pid), client.headers["Authorization"].split()[1]
    outcome, seconds = container.stopped
    check(f"SIGTERM ends it with status 0, in {seconds:.1f} s", outcome == 0 and seconds < 10)
    check("no process outlives it", not any(status(each, "VmRSS") for each in processes))
    check(
        "its log says how to get the key, and does not hold it",
        "glr key" in (log := container.log()) and key not in log,
    )

    service["environment"] |= {"GLR_WORKERS": "2", "GLR_DEMO": "true"}
    container = Container(buildah, service, volumes)
    with container.serving(), client_of(8000, container) as client:
        answer = predict(client, Authorization=f"Bearer {key}").json()
        check("a new container, with two workers, has the volume's key and model", answer["predictions"] == before)
        check("GLR_DEMO adds the demo", client.get("/models/demo").status_code == 200)
    check("SIGTERM ends two workers with status 0", container.stopped[0] == 0)


def replicas(buildah: Buildah, volumes: Path) -> None:
    bucket = compose("--profile=replicas")["services"]["bucket"]
    refusal = Container(buildah, bucket, volumes).run(*bucket["entrypoint"])
    check("the replicas do not start without S3_PASSWORD", refusal.returncode and b"S3_PASSWORD" in refusal.stderr)

    project = compose("--profile=replicas", S3_PASSWORD=secrets.token_hex(16))
    services = project["services"]
    published = [port for service in services.values() for port in service.get("ports", [])]
    check("both published ports are on loopback", [port["host_ip"] for port in published] == 2 * ["127.0.0.1"])
    made = Container(buildah, services["bucket"], volumes).run(*bucket["entrypoint"])
    check("with it, the bucket is made", made.returncode == 0)

    (volumes / "Caddyfile").write_text(project["configs"]["caddyfile"]["content"])
    arguments = [str(volumes / "objects") if word == "/data" else word for word in services["s3"]["command"]]
    pair = []
    for number in (1, 2):
        services[f"replica-{number}"]["environment"]["GLR_PORT"] = f"800{number}"
        pair.append(Container(buildah, services[f"replica-{number}"], volumes))

    with ExitStack() as running, ExitStack() as first:
        s3 = stand_in(["minio", *arguments], services["s3"]["environment"], volumes, "9000/minio/health/cluster")
        running.enter_context(s3)
        first.enter_context(pair[0].serving())
        running.enter_context(pair[1].serving())
        running.enter_context(stand_in(["caddy", "run", "--config", "Caddyfile"], {}, volumes, "8080/ready"))
        client = running.enter_context(client_of(8080, pair[0]))
        fitted = [fit(client, feature_map="linear").json().get("version") for _ in range(2)]
        check("through the proxy, one key fits on both replicas", fitted == [1, 2])
        time.sleep(2)
        answers = [predict(client) for _ in range(20)]
        check("two seconds later, both serve the new version", {each.json()["version"] for each in answers} == {2})
        check("and they take turns", len({each.headers["X-Request-ID"].split("-")[0] for each in answers}) == 2)
        first.close()
        check("with one stopped, every call is answered", all(predict(client).is_success for _ in range(20)))


@contextmanager
def stand_in(command: list[str], variables: dict, folder: Path, probe: str) -> Iterator[None]:
    """A program of this machine, in place of an image that would have to be pulled."""

    def is_ready() -> bool:
        with suppress(httpx2.TransportError):
            return httpx2.get(f"http://127.0.0.1:{probe}", trust_env=False).is_success
        return False

    environment = {**variables, "PATH": os.environ["PATH"], "HOME": str(folder)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, cwd=folder, **quiet) as process:
        try:
            eventually(is_ready, 60)
            yield
        finally:
            process.kill()


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        one_server(Buildah(Path(sys.argv[1])), Path(scratch))
        replicas(Buildah(Path(sys.argv[1])), Path(scratch))
