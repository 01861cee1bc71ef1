"""Predictions as JSON rows, straight from their array: making a dict for each row would take twice as long."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

import numpy as np
import orjson

from ..frozen import Floats
from .reasons import Reasons

_BEFORE_LOW, _BEFORE_HIGH, _BEFORE_EXTRAS = b"\1", b"\2", b"\3"


def json_rows(numbers: Floats, extras: Mapping[int, Mapping[str, Any]]) -> bytes:
    """`numbers` are value, low and high, (3, n) with n > 0. Some rows have `extras`, such as warnings."""
    text = bytearray(orjson.dumps(numbers.T.ravel(), option=orjson.OPT_SERIALIZE_NUMPY))
    text[-1:] = b","
    # In "[1,2,3,4,5,6," each comma is marked by what must take its place.
    characters = np.frombuffer(text, dtype=np.uint8)
    commas, rows = (characters == ord(",")).nonzero()[0], sorted(extras)
    characters[commas[0::3]], characters[commas[1::3]] = ord(_BEFORE_LOW), ord(_BEFORE_HIGH)
    characters[commas[2::3][rows]] = ord(_BEFORE_EXTRAS)
    between = b'},{"value":'
    named = text.replace(b",", between).replace(_BEFORE_LOW, b',"low":').replace(_BEFORE_HIGH, b',"high":')
    named[:1] = b'[{"value":'
    first, *others = named.split(_BEFORE_EXTRAS) if rows else [named]
    for row, following in zip(rows, others, strict=True):
        first += b"," + orjson.dumps(extras[row])[1:-1] + between + following
    first[-len(between) :] = b"}]"
    return bytes(first)


def detailed_json_rows(numbers: Floats, extras: Mapping[int, Mapping[str, Any]], details: Mapping[str, Any]) -> bytes:
    """As `json_rows`, with the `details` of each row that has no error."""
    starts = json_rows(numbers, {})[1:-2].split(b"},")
    for row, extra in extras.items():
        starts[row] += b"," + orjson.dumps(extra)[1:-1]
    rows = list(map(b"".join, zip(starts, *_members(details), repeat(b"}"))))
    for row in (row for row, extra in extras.items() if "error" in extra):
        rows[row] = starts[row] + b"}"
    return b"[%s]" % b",".join(rows)


def _members(details: Mapping[str, Any]) -> Iterator[Iterable[bytes]]:
    """Columns of text, which side by side spell each row's members."""
    for name, detail in details.items():
        yield repeat(b",%s:" % orjson.dumps(name))
        if isinstance(detail, dict):
            yield _amounts(detail)
        elif isinstance(detail, Reasons):
            yield from _reasons(detail)
        else:
            yield map(orjson.dumps, detail) if isinstance(detail, list) else _numerals(detail)


def _amounts(amounts: Mapping[str, Floats]) -> Iterator[bytes]:
    """An object for each row, without the names whose amount is NaN."""
    columns = []
    for name, values in amounts.items():
        keys, numerals = [b",%s:" % orjson.dumps(name)] * len(values), _numerals(values)
        for row in np.flatnonzero(np.isnan(values)).tolist():
            keys[row] = numerals[row] = b""
        columns += [keys, numerals]
    return (b"{%s}" % members[1:] for members in map(b"".join, zip(*columns, strict=True)))


def _reasons(reasons: Reasons) -> Iterator[Iterable[bytes]]:
    labels = [orjson.dumps({"name": name, "features": features})[:-1] for name, features in reasons.labels[1:]]
    for rank, (codes, amounts) in enumerate(zip(reasons.codes, reasons.amounts, strict=True)):
        # Each closes the one before it.
        openings = [b"", *((b"}," if rank else b"[") + label + b',"amount":' for label in labels)]
        numerals = _numerals(amounts)
        for row in np.flatnonzero(codes == 0).tolist():
            numerals[row] = b""
        yield from (map(openings.__getitem__, codes.tolist()), numerals)
    yield map((b"[]", b"}]").__getitem__, (reasons.codes[0] > 0).tolist())


def _numerals(values: Floats) -> list[bytes]:
    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
