"""The OpenAPI document.

Routes read and write bytes themselves, so they only name their types here. The schemas are made when
the document is first asked for, which keeps them out of the server's start.
"""

import copy
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Response
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from glr_model.comparison.results import Comparison
from glr_model.options import CompareOptions, InspectOptions
from glr_model.results import Inspection

from .. import replies
from ..options import EvaluateRequest, FitRequest, PredictRequest, Promotion
from ..submission import LIST_OPTIONS, OBJECT_OPTIONS
from .access import PUBLIC_PATHS
from .examples import BODIES
from .gate import PROBLEM_HEADERS, PROBLEM_JSON
from .negotiation import REPLY_HEADERS

Schema = dict[str, Any]

_DESCRIPTION = """
House-price estimates, each with a range. Fit a model on your sales, then ask it for prices.

Every call that takes a table takes JSON (`rows` or `columns`, with the options beside them) or a form
(`file`, with the options as fields), or an Arrow stream (with the options in the URL).
The examples work in order on an empty server.
"""
_TABLE_OPTIONS = {
    "Fit": FitRequest,
    "Predict": PredictRequest,
    "Evaluate": EvaluateRequest,
    "Inspect": InspectOptions,
    "Compare": CompareOptions,
}
_REPLIES = [
    replies.ModelCard,
    replies.Estimates,
    replies.ModelEvaluation,
    Inspection,
    Comparison,
    replies.Weights,
    replies.Index,
    replies.Models,
    replies.Job,
    replies.Problem,
    replies.Health,
    replies.Readiness,
]
_ERRORS = {
    401: "The key is missing or wrong.",
    403: "The key, host or origin may not do this.",
    404: "There is no such model, version or job.",
    406: "`Accept` rules out every format of the reply.",
    409: "The version is live.",
    413: "Past one of the limits, which `detail` names.",
    422: "The table or an option is wrong; `detail` says how.",
    429: "There is no room for the call now. Try again after `Retry-After` seconds.",
    503: "The store is away, a stored file is damaged, or the job was interrupted.",
    507: "The store's disk is full.",
}
_TABLES = {
    "rows": {
        "description": "The table, as an object per row. Send this or `columns`.",
        "type": "array",
        "items": {"type": "object", "additionalProperties": True},
    },
    "columns": {
        "description": "The table, as a list per column.",
        "type": "object",
        "additionalProperties": {"type": "array", "items": {}},
    },
}
BINARY = {"type": "string", "format": "binary"}


def named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def json_of(name: str, description: str) -> Schema:
    """A response whose type is among `_REPLIES`."""
    return {"description": description, "content": {"application/json": {"schema": named(name)}}}


def sends(*headers: str) -> Schema:
    """The part of a response that declares its headers."""
    return {"headers": {name: {"description": REPLY_HEADERS[name], "schema": {"type": "string"}} for name in headers}}


def described(successes: dict[int, Schema], *errors: int, body: Schema | None = None) -> dict[str, Any]:
    """A route's arguments: its responses, the first being the usual one, and its body's content."""
    problem = {PROBLEM_JSON: {"schema": named("Problem")}}
    failures = {status: {"description": _ERRORS[status], "content": problem} for status in sorted(errors)}
    return {
        "status_code": next(iter(successes)),
        "response_class": Response,
        "responses": successes | failures,
        "openapi_extra": body and {"requestBody": {"required": True, "content": body}},
    }


def json_body(name: str, example: str) -> Schema:
    return {"application/json": {"schema": named(name), "example": BODIES[example]}}


def table_body(call: str) -> Schema:
    return json_body(f"{call}Request", call.lower()) | {
        "multipart/form-data": {"schema": named(f"{call}Form")},
        replies.ARROW: {"schema": BINARY | {"description": "An Arrow IPC stream. The form's fields go in the URL."}},
    }


def document(app: FastAPI) -> Schema:
    spec = get_openapi(title=app.title, version=version("glr-service"), description=_DESCRIPTION, routes=app.routes)
    spec["components"] = {
        "schemas": _schemas(),
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer", "description": "If the server has one."}},
    }
    # /docs groups by tag, then by path. In this order, the example model is deleted after its last use.
    spec["tags"] = [{"name": name} for name in ("tables", "models", "status", "deleting")]
    spec["paths"]["/models/{name}"]["delete"]["tags"] = ["deleting"]
    for path, operations in spec["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if path in PUBLIC_PATHS else [{"key": []}, {}]
            operation["responses"] = dict(sorted(operation["responses"].items()))
            for status, response in operation["responses"].items():
                response |= sends(*response.get("headers", ()), *PROBLEM_HEADERS.get(int(status), ()), "X-Request-ID")
            for parameter in operation.get("parameters", []):
                parameter["schema"] = _never_null(parameter["schema"])
    return spec


def _schemas() -> dict[str, Schema]:
    types = [*_TABLE_OPTIONS.values(), Promotion, *_REPLIES]
    _, found = TypeAdapter.json_schemas(
        [(index, "validation", TypeAdapter(kind)) for index, kind in enumerate(types)],
        ref_template="#/components/schemas/{model}",
    )
    schemas: dict[str, Schema] = found["$defs"]
    for call, kind in _TABLE_OPTIONS.items():
        options = schemas.pop(kind.__name__)
        options.pop("description", None)
        schemas[f"{call}Form"] = _as_form(options) | {"title": f"{call}Form"}
        schemas[f"{call}Request"] = options | {
            "title": f"{call}Request",
            "properties": _TABLES | options["properties"],
        }
    for schema in schemas.values():
        for name, field in schema.get("properties", {}).items():
            _describe_default(name, field, schema)
    return dict(sorted(schemas.items()))


def _describe_default(name: str, field: Schema, owner: Schema) -> None:
    """Client generators make a field with a default a required one, so defaults go in the description."""
    default = field.pop("default", None)
    if name == "kind" and "const" in field:
        owner["required"] = ["kind", *owner.get("required", [])]
    elif default not in (None, [], {}):
        field["description"] = f"{field.get('description', '')} Default: `{replies.to_json(default).decode()}`.".strip()


def _as_form(options: Schema) -> Schema:
    fields = {"file": BINARY | {"description": "CSV, TSV, Excel, Parquet, JSON or JSON Lines, gzipped or not."}}
    for name, field in copy.deepcopy(options["properties"]).items():
        if name in LIST_OPTIONS + OBJECT_OPTIONS:
            field = {"type": "string", "description": f"{field['description']} As JSON text."}
        # Without an example, /docs would fill each box with a placeholder and send it.
        example = BODIES["fit"].get(name, "")
        fields[name] = _never_null(field) | {"example": example}
    return options | {"properties": fields, "required": ["file", *options.get("required", [])]}


def _never_null(schema: Schema) -> Schema:
    """A URL or a form has no null: an option is given or left out."""
    choices = [choice for choice in schema.get("anyOf", []) if choice != {"type": "null"}]
    if not choices:
        return schema
    rest = {key: value for key, value in schema.items() if key != "anyOf"}
    return rest | (choices[0] if len(choices) == 1 else {"anyOf": choices})
