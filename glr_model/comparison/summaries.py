"""One pass over the sales, from which least squares on any set of cells follows."""

from dataclasses import replace

import numpy as np

from ..data.sales import Sales
from ..fitting.folds import FOLDS, Cells, Plan
from ..frozen import Integers
from ..parallel import PART_ROWS, in_order
from ..solve.design import Design
from ..solve.summary import Summary, merge, summarise


class CellSummaries:
    """Cells are only ever merged: subtracting one from the whole would lose the digits that high degrees need."""

    def __init__(self, design: Design, sales: Sales, plan: Plan) -> None:
        def summarise_cells(start: int) -> dict[int, Summary]:
            rows = slice(start, start + size)
            part, cell = sales.take(rows), plan.cell[rows]
            present = np.flatnonzero(np.bincount(cell)).tolist()
            return {each: summarise(design, part.take(np.flatnonzero(cell == each))) for each in present}

        self._cells: dict[int, Summary] = {}
        size = max(PART_ROWS, len(plan.everything) * design.block_rows)
        for part in in_order(summarise_cells, range(0, len(sales), size)):
            for cell, summary in part.items():
                self._cells[cell] = merge(self._cells[cell], summary) if cell in self._cells else summary
        # Most refits have most folds whole.
        self._folds = {}
        for fold in range(min(FOLDS, len(self._cells))):
            cells = plan.everything[fold::FOLDS]
            self._folds[frozenset(cells)] = _merged([self._cells[cell] for cell in cells])

    def of(self, cells: Cells) -> Summary:
        wanted = frozenset(cells)
        whole = [fold for fold in self._folds if fold <= wanted]
        others = sorted(wanted.difference(*whole))
        return _merged([self._folds[fold] for fold in whole] + [self._cells[cell] for cell in others])


def some_columns(summary: Summary, columns: Integers) -> Summary:
    return replace(summary, means=summary.means[columns], root=summary.root[:, columns])


def _merged(summaries: list[Summary]) -> Summary:
    return merge(*summaries) if len(summaries) > 1 else summaries[0]
