"""What a table may be given as."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import TooLarge
from ..limits import Limits


@dataclass(frozen=True)
class Upload:
    """A file's bytes. The format comes from the content, never from the name."""

    data: bytes
    name: str = ""


# A path, an Upload, a list of dicts, a dict of lists or arrays, a pandas or polars frame, or a Table.
Source = Any

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_SQUARE = bytes.maketrans(b"{}", b"[]")
_BLOCK = 2**20


def is_file(source: Source) -> bool:
    return isinstance(source, str | os.PathLike | Upload)


def past_limit(what: str, limit: str, limits: Limits) -> TooLarge:
    """The refusal for `what`, such as "The table has more rows", which names the limit."""
    return TooLarge(
        f"{what} than the limit {limit} allows ({getattr(limits, limit):,}). "
        f"Send less, or raise the limit (the setting GLR_{limit.upper()})."
    )


def check_json_depth(data: bytes, limits: Limits) -> None:
    """Refuses JSON that nests too deeply, without parsing it."""
    if len(data) < _BLOCK and data.count(b"[") + data.count(b"{") <= limits.max_json_depth:
        return
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    depth, in_string = 0, False
    for start in range(0, len(data), _BLOCK):
        # Dropping two adjacent quotes moves no bracket into or out of a string.
        marks = data[start : start + _BLOCK].translate(_SQUARE, _NOT_STRUCTURE).replace(b'""', b"")
        pieces = marks.split(b'"')
        brackets = np.frombuffer(b"".join(pieces[in_string::2]), dtype=np.uint8)
        in_string ^= len(pieces) % 2 == 0
        if len(brackets):
            # "[" is 91 and "]" is 93.
            depths = depth + np.cumsum(92 - brackets.astype(np.int32))
            if depths.max() > limits.max_json_depth:
                raise past_limit("The JSON nests deeper", "max_json_depth", limits)
            depth = int(depths[-1])
