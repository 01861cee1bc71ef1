"""Rows that were decoded straight into columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...frozen import Floats
from ..files.source import Source


@dataclass(frozen=True, slots=True)
class Batch:
    """Where anything is wrong with it, the parser reads the `usual` form instead, and so words the fault as ever."""

    # Equally long. An array is of finite numbers, each small enough to be exact if it was a whole one.
    columns: dict[str, Floats | Sequence[Any]]
    length: int
    as_columns: bool  # whether it was sent so, and not as rows
    usual: Callable[[], Source]
