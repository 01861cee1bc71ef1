"""What is wrong with which rows. Many rows share one failure, so that a million bad ones take little memory."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nsmallest
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import MOST_ERRORS_LISTED, InvalidRows, RowError, quoted
from ...results import Failure
from ..files.table import Problems


class Faults(list[tuple[Failure, Sequence[int]]]):
    """Each failure, with its rows in order."""

    def add_values(self, name: str, problems: Problems) -> None:
        alike = defaultdict(list)
        for row in sorted(problems):
            alike[problems[row]].append(row)
        for why, rows in alike.items():
            self.append((Failure(code="invalid_value", field=name, message=f"In {quoted(name)}, {why}"), rows))

    def refusal(self) -> InvalidRows:
        errors = (RowError(row=row, **failure) for failure, rows in self for row in rows[:MOST_ERRORS_LISTED])
        first = nsmallest(MOST_ERRORS_LISTED, errors, key=itemgetter("row"))
        return InvalidRows.listing(first, sum(len(rows) for _, rows in self))

    def by_row(self, count: int) -> NDArray[Any]:
        """Each row's first failure, or None."""
        failures = np.full(count, None)
        for failure, rows in reversed(self):
            failures[rows] = failure
        return failures
