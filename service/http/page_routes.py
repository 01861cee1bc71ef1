"""The page's files, the report, and what the page needs beyond the API."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException

from ..jobs import tasks
from ..report import policy
from ..submission import Submission
from .bodies import json_reply
from .dependencies import Serving
from .model_routes import READ_ERRORS, Name, Version
from .openapi import described
from .table_routes import in_worker, with_table

router = APIRouter(tags=["models"])

_STATIC = Path(__file__).parents[1] / "web" / "static"
# Not the system's table of types, which on some makes a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_UNFRAMED = "frame-ancestors 'none'"
# A report that the page fetches with a key, and then opens, inherits this policy: hence its style and pictures.
_PAGE_POLICY = (
    f"default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' {policy.STYLE_SOURCE}; "
    f"img-src 'self' data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; {_UNFRAMED}"
)
_REPORT = {"description": "The report.", "content": {"text/html": {"schema": {"type": "string"}}}}


@router.get("/models/{name}/report", **described({200: _REPORT}, *READ_ERRORS, 429))
async def get_report(name: Name, request: Request, runtime: Serving, version: Version = None) -> Response:
    """Get a version's report: one self-contained, printable page."""
    asked = Submission(b"", {"name": name, "version": version})
    reply = await in_worker(tasks.report, asked, request, runtime, "text/html")
    reply.headers["Content-Security-Policy"] = f"{policy.POLICY}; {_UNFRAMED}"
    return reply


@router.get("/", include_in_schema=False)
def page() -> Response:
    return static_file("index.html")


@router.get("/docs", include_in_schema=False)
def api_reference() -> Response:
    """Swagger UI cannot run under the page's policy."""
    return Response(_files()["docs.html"].read_bytes(), media_type=_TYPES[".html"])


@router.get("/static/{path:path}", include_in_schema=False)
def static_file(path: str) -> Response:
    if (file := _files().get(path)) is None:
        raise HTTPException(404)
    headers = {"Content-Security-Policy": _PAGE_POLICY, "Cache-Control": "no-cache"}
    return Response(file.read_bytes(), headers=headers, media_type=_TYPES[file.suffix])


@router.get("/page/demo.csv", include_in_schema=False)
def demo_sales() -> Response:
    from ..demo import sales_csv

    return Response(sales_csv(), media_type="text/csv")


@router.get("/page/models", include_in_schema=False)
def list_live_models(runtime: Serving) -> Response:
    """For the predict key, which may know only what it can price with."""
    models = [each for each in runtime.operations.models()["models"] if each["live"]]
    return json_reply({"models": [{"model": each["model"], "live": each["live"], "versions": []} for each in models]})


@router.get("/page/form/{name}", include_in_schema=False)
def get_house_form(name: Name, runtime: Serving) -> Response:
    return json_reply(runtime.operations.house_form(name))


@router.post("/page/degrees", include_in_schema=False)
async def fit_degrees(request: Request, runtime: Serving) -> Response:
    return await with_table(tasks.degrees, request, runtime)


@cache
def _files() -> dict[str, Path]:
    """A request's path is only ever a key of this, and never reaches the file system."""
    return {file.relative_to(_STATIC).as_posix(): file for file in _STATIC.rglob("*") if file.suffix in _TYPES}
