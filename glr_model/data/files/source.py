"""What a table may be given as."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...limits import Limits
from ...options import FileOptions
from .bounds import BLOCK, outside_quotes, past_limit

__all__ = ["ReadSpec", "Source", "Upload", "check_json_depth", "count_openings", "is_file", "json_marks", "past_limit"]


@dataclass(frozen=True)
class Upload:
    """A file's bytes. The format comes from the content, never from a name."""

    data: bytes


@dataclass(frozen=True)
class ReadSpec:
    """What the reader of each format is told."""

    wanted: Sequence[str]
    options: FileOptions
    limits: Limits
    scoring: bool


# A path, an Upload, a list of dicts, a dict of lists or arrays, a pandas or polars frame, or a Table.
Source = Any

_SQUARE = bytes.maketrans(b"{}", b"[]")


def is_file(source: Source) -> bool:
    return isinstance(source, str | os.PathLike | Upload)


def json_marks(data: bytes, marks: bytes) -> Iterator[bytes]:
    """Those of `marks` that are JSON's own, and not inside its strings."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    return outside_quotes(data, marks)


def count_openings(data: bytes) -> int:
    if len(data) < 2000:
        return data.count(b"[") + data.count(b"{")
    # "[" and "{" differ in one bit.
    return int(np.count_nonzero((np.frombuffer(data, dtype=np.uint8) | 32) == ord("{")))


def check_json_depth(data: bytes, limits: Limits, siblings: int = 1) -> None:
    """Refuses JSON that nests too deeply, without parsing it.

    Where some objects are known to be `siblings` in one list, they count as one, and a count is usually proof enough.
    """
    if len(data) <= BLOCK and count_openings(data) - siblings < limits.max_json_depth:
        return
    depth = 0
    for brackets in filter(None, json_marks(data, b"[]{}")):
        # "[" is 91 and "]" is 93.
        steps = 92 - np.frombuffer(brackets.translate(_SQUARE), dtype=np.int8)
        depths = steps.cumsum(dtype=np.int32)
        if depth + depths.max() > limits.max_json_depth:
            raise past_limit("The JSON nests deeper", "max_json_depth", limits)
        depth += int(depths[-1])
