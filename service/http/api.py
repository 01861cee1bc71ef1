"""The FastAPI application: every call but POST /predict, which it only documents."""

import asyncio
import mimetypes
from functools import cache
from typing import NoReturn

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from pydantic.alias_generators import to_camel
from starlette.exceptions import HTTPException
from starlette.routing import Route

from glr_model.errors import InvalidOption, quoted

from ..problems import problem
from ..replies import JSON, to_json
from . import model_routes, page_routes, status_routes, table_routes
from .access import PUBLIC_PATHS
from .bodies import refuse_query
from .gate import problem_reply
from .openapi import document
from .runtime import Runtime

# In the order of /docs. Paths that need no key are listed in `access`.
ROUTERS = [table_routes.router, model_routes.router, status_routes.router, page_routes.router]


def create_api(runtime: Runtime) -> FastAPI:
    # The files of /docs get their types from the system, and Windows' registry may call a script plain text.
    for suffix, media_type in {".js": "text/javascript", ".css": "text/css"}.items():
        mimetypes.add_type(media_type, suffix)
    app: FastAPI = FastAPIOffline(
        title="glr-service",
        docs_url=None,
        redoc_url=None,
        static_url="/docs/static",
        generate_unique_id_function=lambda route: to_camel(route.name),
        dependencies=[Depends(_refuse_unknown_parameters)],
        redirect_slashes=False,
        exception_handlers={
            Exception: _leave_to_gate,
            RequestValidationError: _refuse_parameter,
            HTTPException: _no_such_call,
        },
    )
    app.state.runtime = runtime
    for router in ROUTERS:
        app.include_router(router)
    # Ahead of FastAPI's own route, which would encode the document on the event loop for each caller, key or none.
    writing = cache(lambda: asyncio.create_task(asyncio.to_thread(lambda: to_json(document(app)))))

    async def openapi(request: Request) -> Response:
        return Response(await asyncio.shield(writing()), media_type=JSON)

    app.router.routes.insert(0, Route("/openapi.json", openapi))
    return app


async def _refuse_unknown_parameters(request: Request) -> None:
    """Ignoring `?verison=1` on a DELETE would delete every version."""
    route = request.scope["route"]
    if request.scope["path"] in PUBLIC_PATHS or not route.include_in_schema:
        return
    if request.method == "POST":
        return  # left to `Bodies.submission`, since an Arrow table has its options in the URL
    known = [parameter.alias for parameter in route.dependant.query_params]
    for name, value in request.query_params.multi_items():
        if not known:
            refuse_query(request.scope["query_string"])
        if name not in known:
            raise InvalidOption(f"Unknown option {quoted(name)}. This call takes: {', '.join(known)}.")
        if not value or len(request.query_params.getlist(name)) > 1:
            raise InvalidOption(f"Give the option {name!r} one value, or leave it out.")


async def _leave_to_gate(request: Request, error: Exception) -> NoReturn:
    raise error


async def _refuse_parameter(request: Request, error: RequestValidationError) -> NoReturn:
    first = error.errors()[0]
    raise InvalidOption(f"Option {quoted(first['loc'][1])}: {first['msg'].removeprefix('Value error, ')}.")


async def _no_such_call(request: Request, error: HTTPException) -> Response:
    if error.status_code == 405:
        routes = [route for router in ROUTERS for route in router.routes if isinstance(route, Route)]
        matching = [route for route in routes if route.path_regex.match(request.scope["path"])]
        methods = {method for route in matching for method in route.methods or ()} or {"GET"}
        allowed = ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))
        detail = f"This path takes only {allowed}. /docs lists the calls."
        reply = problem_reply(problem(405, "method_not_allowed", detail))
        reply.headers["Allow"] = allowed
        return reply
    return problem_reply(problem(404, "not_found", "There is nothing at this path. /docs lists the calls."))
