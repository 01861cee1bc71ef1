"""The calls on stored models. Those that may wait for the store are plain functions, which run on threads."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from glr_model.errors import InvalidOption

from ..options import LAST_VERSION, NAME_PATTERN, Promotion
from ..submission import SMALL_JSON_BYTES, decode_object
from .bodies import json_reply
from .dependencies import Serving
from .examples import MODEL
from .openapi import BINARY, described, json_body, json_of, sends

router = APIRouter(tags=["models"])

Name = Annotated[str, Path(json_schema_extra={"pattern": NAME_PATTERN}, openapi_examples={MODEL: {"value": MODEL}})]
Version = Annotated[int | None, Query(ge=1, le=LAST_VERSION, description="Default: the live version.")]
READ_ERRORS = (401, 403, 404, 422, 503)
_WRITE_ERRORS = (*READ_ERRORS, 507)
_FILE = {"application/octet-stream": {"schema": BINARY}}
_ROW_SCHEMA = {"application/json": {"schema": {"type": "object", "additionalProperties": True}}}


@router.get("/models", **described({200: json_of("Models", "Every model.")}, 401, 403, 422, 503))
def list_models(runtime: Serving) -> Response:
    """List the models and their versions."""
    return json_reply(runtime.operations.models())


@router.get("/models/{name}", **described({200: json_of("ModelCard", "The card.")}, *READ_ERRORS))
def get_card(name: Name, runtime: Serving, version: Version = None) -> Response:
    """See what a version was fitted on, and how good it is."""
    return json_reply(runtime.operations.card(name, version))


@router.get("/models/{name}/weights", **described({200: json_of("Weights", "One per term.")}, *READ_ERRORS))
def get_weights(name: Name, runtime: Serving, version: Version = None) -> Response:
    """Get the weights w, with their standard errors."""
    return json_reply(runtime.operations.weights(name, version))


@router.get("/models/{name}/index", **described({200: json_of("Index", "By month or quarter.")}, *READ_ERRORS))
def get_index(
    name: Name,
    runtime: Serving,
    version: Version = None,
    by: Annotated[str | None, Query(description="A category, such as the zip, to give each level's own index.")] = None,
) -> Response:
    """See how the price of a constant house has moved, in the market and by area."""
    return json_reply(runtime.operations.index(name, version, by))


@router.get(
    "/models/{name}/schema", **described({200: {"description": "JSON Schema.", "content": _ROW_SCHEMA}}, *READ_ERRORS)
)
def get_schema(name: Name, runtime: Serving, version: Version = None) -> Response:
    """Get the JSON Schema of a row to predict, with an example."""
    return json_reply(runtime.operations.row_schema(name, version))


@router.get(
    "/models/{name}/file",
    **described({200: {"description": "The file.", "content": _FILE} | sends("Content-Disposition")}, *READ_ERRORS),
)
def download_model(name: Name, runtime: Serving, version: Version = None) -> Response:
    """Download a version's model file, which `glr_model.load` and other servers open."""
    version, file = runtime.operations.file(name, version)
    headers = {"Content-Disposition": f'attachment; filename="{name}-v{version}.glr"'}
    return Response(file, headers=headers, media_type="application/octet-stream")


@router.put(
    "/models/{name}/file",
    **described({201: json_of("ModelCard", "The new version.")}, *_WRITE_ERRORS, 413, 429, body=_FILE),
)
async def upload_model(
    name: Name,
    request: Request,
    runtime: Serving,
    promote: Annotated[bool, Query(description="Make the new version the live one.")] = True,
) -> Response:
    """Store a model file as a new version."""
    file = await runtime.bodies.read(request.scope, dict(request.headers.raw), request.receive)
    async with runtime.importing:
        return json_reply(await asyncio.to_thread(lambda: runtime.operations.add(name, bytes(file), promote)), 201)


@router.put(
    "/models/{name}/live",
    **described({200: json_of("ModelCard", "Its card.")}, *_WRITE_ERRORS, 413, body=json_body("Promotion", "promote")),
)
async def set_live_version(name: Name, request: Request, runtime: Serving) -> Response:
    """Promote a version, or roll back to one."""
    body = await runtime.bodies.read(request.scope, dict(request.headers.raw), request.receive)
    given = decode_object(
        bytes(body) if len(body) <= SMALL_JSON_BYTES else b"", runtime.limits, 'Send, for example, {"version": 1}.'
    )
    return json_reply(await asyncio.to_thread(runtime.operations.promote, name, Promotion.parse(given).version))


@router.delete("/models/{name}", **described({204: {"description": "Deleted."}}, *_WRITE_ERRORS, 409))
def delete_model(
    name: Name,
    request: Request,
    runtime: Serving,
    version: Annotated[int | None, Query(ge=1, le=LAST_VERSION, description="Default: every version.")] = None,
) -> Response:
    """Delete a model, or one version that is not live. Its numbers are never given again."""
    # Ignoring {"version": 1} in a body would delete every version.
    if int(request.headers.get("content-length", 0)) or "transfer-encoding" in request.headers:
        raise InvalidOption("A DELETE takes no body. To delete one version, add ?version=N to the URL.")
    runtime.operations.delete(name, version)
    return Response(status_code=204)
