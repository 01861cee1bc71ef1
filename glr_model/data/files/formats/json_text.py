"""JSON and JSON Lines files, as UTF-8 bytes."""

import json
import re
from collections import Counter
from typing import Any

from ....errors import InvalidTable, quoted
from ....limits import Limits
from ..bounds import check_shape, past_limit
from ..frames import from_memory, from_pairs
from ..source import ReadSpec, check_json_depth, json_marks
from ..table import Table

_SPACE = re.compile(r"[\s\ufeff]*")


def read(data: bytes, spec: ReadSpec) -> Table:
    wanted, limits = spec.wanted, spec.limits
    _check_size(data, limits)
    check_json_depth(data, limits)
    documents = _documents(data.decode())
    content = documents if len(documents) > 1 else _unwrapped(documents[0])
    if isinstance(content, list) and content and all(isinstance(row, list) for row in content):
        header, *rows = content
        for index, row in enumerate(rows):
            if len(row) != len(header):
                raise InvalidTable(f"Row {index} has {len(row):,} values, but the header has {len(header):,}.")
        check_shape(len(rows), len(header), limits)
        return from_pairs([(name, [row[at] for row in rows]) for at, name in enumerate(header)], wanted, limits)
    return from_memory(content, wanted, limits)


def _check_size(data: bytes, limits: Limits) -> None:
    """Parsed JSON takes many times the memory of its text, so rows and cells are counted first."""
    objects = cells = run = 0
    for marks in json_marks(data, b"[]{},:"):
        objects += marks.count(b"},{") + marks.count(b"}{") + marks.count(b"],[")
        cells += marks.count(b",")
        # A list of plain values leaves an unbroken run of commas.
        unbroken = len(marks) - len(marks.lstrip(b","))
        check_shape(max(objects, run + unbroken), 0, limits)
        run = run + unbroken if unbroken == len(marks) else len(marks) - len(marks.rstrip(b","))
        if cells > 2 * limits.max_cells:
            raise past_limit("The JSON has more values", "max_cells", limits)


def _documents(text: str) -> list[Any]:
    decoder = json.JSONDecoder(object_pairs_hook=_object, strict=False)
    documents, position = [], 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            document, position = decoder.raw_decode(text, space.end())
            documents.append(document)
    except InvalidTable:
        raise
    except json.JSONDecodeError as error:
        raise InvalidTable(
            f"The file is not valid JSON at line {error.lineno:,}, column {error.colno:,}: {error.msg}."
        ) from None
    except (ValueError, RecursionError):
        raise InvalidTable("The JSON holds a number too long, or a value nested too deeply, to read.") from None
    return documents


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InvalidTable(f"An object in the JSON has the key {quoted(key)} twice. Rename or remove one.")
    return content


def _unwrapped(document: Any) -> Any:
    """The rows or columns in a document, however the program that wrote it laid them out."""
    if not isinstance(document, dict) or not document:
        return document
    if isinstance(document.get("columns"), dict):
        return document["columns"]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    values = list(document.values())
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values) and len(tables) < len(values):
        return document
    if len(tables) == 1:
        return tables[0]
    if tables:
        raise InvalidTable('The JSON holds several lists of objects. Give one, or put it alone under "rows".')
    if all(isinstance(value, dict) for value in values):
        # pandas writes {column: {row label: value}}, or on request {row label: {column: value}}.
        if all(label.isdecimal() for label in document):
            return values
        if all(value.keys() == values[0].keys() for value in values):
            return {name: [column[label] for label in values[0]] for name, column in document.items()}
    return document if all(isinstance(value, list) for value in values) else [document]
