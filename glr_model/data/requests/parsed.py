"""The rows that a model is asked about, once they are read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ...frozen import Mask
from ...limits import Limits
from ...results import Failure, Read
from ..files.reading import read_table
from ..files.source import Source
from ..files.table import Table
from ..sales import Inputs
from .batch import Batch

if TYPE_CHECKING:
    from ..files.writing import Style


@dataclass
class Sent:
    """The rows as they came, beyond the reach of the caller's later edits. Few replies need them as a table."""

    source: Source
    limits: Limits
    like_input: bool
    read: Read | None  # if they came in a file, and there is anything to tell

    @cached_property
    def table(self) -> Table:
        return read_table(self.source.usual() if isinstance(self.source, Batch) else self.source, limits=self.limits)

    @cached_property
    def style(self) -> "Style":
        """How to write them back as CSV."""
        from ..files.writing import Style

        return Style.like(self.table) if self.like_input else Style()


@dataclass(slots=True)
class ParsedRows:
    inputs: Inputs  # a bad cell is unknown here
    # (numeric then categorical features, n): left out, as against null. None if nothing was; a sale date never is.
    left_out: Mask | None
    failures: NDArray[Any] | None  # (n,) each row's `Failure` or None; None if no row has one
    as_of: str | None  # the sale date that was assumed, if any row's was
    partial: bool  # whether the good rows are answered even if others are bad
    sent: Sent
    start: int = 0  # where in `sent` these rows begin

    @property
    def errors(self) -> dict[int, Failure]:
        if self.failures is None:
            return {}
        return {row: failure for row, failure in enumerate(self.failures.tolist()) if failure}

    def table(self) -> Table:
        """These rows' own cells, in every column that was sent."""
        return self.sent.table.slice(self.start, len(self.inputs))

    def blocks(self, size: int) -> Iterator["ParsedRows"]:
        """At least one. Each counts its rows from 0."""
        for start in range(0, max(len(self.inputs), 1), size):
            rows = slice(start, start + size)
            failures = None if self.failures is None else self.failures[rows]
            left_out = None if self.left_out is None or not self.left_out[:, rows].any() else self.left_out[:, rows]
            inputs = self.inputs.take(rows)
            yield replace(self, inputs=inputs, left_out=left_out, failures=failures, start=self.start + start)
