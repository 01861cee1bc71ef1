"""Predictions as JSON rows, straight from their array: making a dict for each row would take twice as long."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from ..frozen import Floats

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
    first, *others = named.split(_BEFORE_EXTRAS)
    pieces: list[bytes | bytearray] = [b'[{"value":', first[1:]]
    for row, following in zip(rows, others, strict=True):
        pieces += b",", orjson.dumps(extras[row])[1:-1], between, following
    return b"".join(pieces)[: -len(between)] + b"}]"
