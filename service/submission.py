"""A request's table and options, from the bytes in which they came."""

from dataclasses import dataclass
from typing import Any

import orjson
import pydantic_core

from glr_model.data.files.source import Source, Upload, check_json_depth, past_limit
from glr_model.data.requests.batch import Batch
from glr_model.errors import InvalidOption, quoted
from glr_model.limits import Limits

from .errors import InvalidBody
from .options import PredictRequest
from .spool import Spool

# Decoding holds the interpreter's lock throughout, so more JSON than this is left to another process.
SMALL_JSON_BYTES = 2**20
# Up to here, a body is a row or a few.
SHORT_JSON_BYTES = 8192
_PREDICT_OPTIONS = tuple(PredictRequest.model_fields)
LIST_OPTIONS = ("features", "ignore", "candidates", "increasing", "decreasing")
OBJECT_OPTIONS = ("types", "feature_map")
_HOW_TO_SEND = 'Send a JSON object with "rows" or "columns", or a multipart form with "file".'


@dataclass(frozen=True)
class Submission:
    """A JSON body, or a file with its `options`."""

    data: bytes | Spool
    options: dict[str, Any] | None = None

    @property
    def is_small_json(self) -> bool:
        return self.options is None and len(self.data) <= SMALL_JSON_BYTES

    def open(self, limits: Limits, *, to_predict: bool = False) -> tuple[Source, dict[str, Any]]:
        if self.options is not None:
            return Upload(bytes(self.data)), self.options
        return (open_predict_json if to_predict else open_json)(bytes(self.data), limits)


def open_predict_json(data: bytes, limits: Limits) -> tuple[Source, dict[str, Any]]:
    """`open_json`, but a plain batch is decoded straight into columns."""
    if len(data) <= SHORT_JSON_BYTES:
        return open_json(data, limits)
    # Here, so that a server that prices single rows never loads its libraries.
    from glr_model.data.requests.json_batches import decode_batch

    _check_size(data, limits)
    return decode_batch(data, _PREDICT_OPTIONS, limits, lambda: open_json(data, limits)[0]) or open_json(data, limits)


def is_columns(table: Source) -> bool:
    """Whether it was sent as columns, and so is answered as columns."""
    return table.as_columns if type(table) is Batch else type(table) is dict


def open_json(data: bytes, limits: Limits) -> tuple[Source, dict[str, Any]]:
    _check_size(data, limits)
    options = decode_object(data, limits, _HOW_TO_SEND)
    rows, columns = options.pop("rows", None), options.pop("columns", None)
    # The types are checked here because the library would read text as a path on this machine.
    if columns is None and type(rows) is list and not (rows and type(rows[0]) is str):
        return rows, options
    if rows is None and type(columns) is dict:
        return columns, options
    if rows is None and columns is None:
        raise InvalidBody(f"The body holds no table. {_HOW_TO_SEND}")
    if rows is not None and columns is not None:
        raise InvalidBody('The body holds both "rows" and "columns". Send one of them.')
    raise InvalidBody(
        '"rows" must be a list of objects, like [{"sqft": 1850}].'
        if columns is None
        else '"columns" must be an object of lists, like {"sqft": [1850]}.'
    )


def decode_object(data: bytes, limits: Limits, advice: str) -> dict[str, Any]:
    # A small body is safe to decode first, and knowing its rows makes the check nearly free.
    if is_large := len(data) > SMALL_JSON_BYTES:
        check_json_depth(data, limits)
    try:
        decoded = _decode(data)
    except ValueError as error:
        check_json_depth(data, limits)
        raise InvalidBody(f"The body is not JSON ({error}). {advice}") from None
    if not is_large:
        rows = decoded.get("rows") if type(decoded) is dict else None
        check_json_depth(data, limits, siblings=len(rows) if type(rows) is list and rows else 1)
    if type(decoded) is not dict:
        raise InvalidBody(f"The body is not a JSON object. {advice}")
    return decoded


def form_options(fields: list[tuple[str, str]], limits: Limits) -> dict[str, Any]:
    """An empty field, as a browser sends for a box left blank, is an option not given."""
    options: dict[str, Any] = {}
    for name, text in fields:
        if not text.strip():
            continue
        value = _form_value(name, text, limits)
        if name not in options:
            options[name] = value
        elif type(value) is list and type(options[name]) is list:
            options[name] += value
        else:
            raise InvalidOption(f"The option {quoted(name)} is given twice. Give it once.")
    return options


def _form_value(name: str, text: str, limits: Limits) -> Any:
    if name in LIST_OPTIONS + OBJECT_OPTIONS and text.lstrip().startswith(("[", "{", '"')):
        check_json_depth(text.encode(), limits)
        try:
            return _decode(text.encode())
        except ValueError as error:
            raise InvalidOption(f"The option {name!r} is not valid JSON ({error}).") from None
    if name in LIST_OPTIONS:
        return [item.strip() for item in text.split(",") if item.strip()]
    return text


def _decode(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # This slower decoder lets NaN and infinity through, so that they are refused by row and field.
        return pydantic_core.from_json(data.removeprefix(b"\xef\xbb\xbf"))


def _check_size(data: bytes, limits: Limits) -> None:
    """Decoded, a value takes many times its bytes, so values are counted first, allowing for options."""
    if len(data) <= SMALL_JSON_BYTES:
        return
    allowance = 10_000
    if data.count(b"{") + data.count(b"[") > limits.max_rows + allowance:
        raise past_limit("The JSON has more rows, or other objects and lists,", "max_rows", limits)
    if data.count(b",") > limits.max_cells + allowance:
        raise past_limit("The JSON has more values", "max_cells", limits)
