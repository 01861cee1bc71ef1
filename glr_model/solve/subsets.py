"""One pass over sales that are dealt into cells, from which least squares on any set of cells follows."""

from collections.abc import Collection, Iterable

import numpy as np

from ..data.sales import Sales
from ..frozen import Integers
from ..parallel import PART_ROWS, in_order
from .design import Design
from .summary import Summary, merge, summarise


class Subsets:
    """Cells are only ever merged: subtracting one from the whole would lose the digits that high degrees need.

    `bundles` are sets of cells that most subsets hold whole, and so are merged just once.
    """

    def __init__(self, design: Design, sales: Sales, cell: Integers, bundles: Iterable[Collection[int]] = ()) -> None:
        def summarise_cells(start: int) -> dict[int, Summary]:
            part, cells = sales.take(slice(start, start + size)), cell[start : start + size]
            present = np.flatnonzero(np.bincount(cells)).tolist()
            return {each: summarise(design, part.take(np.flatnonzero(cells == each))) for each in present}

        self._cells: dict[int, Summary] = {}
        size = max(PART_ROWS, int(cell.max()) * design.block_rows)
        for part in in_order(summarise_cells, range(0, len(sales), size)):
            for each, summary in part.items():
                self._cells[each] = merge(self._cells[each], summary) if each in self._cells else summary
        self._bundles = {frozenset(cells): merge(*(self._cells[each] for each in cells)) for cells in bundles}

    def summary(self, cells: Collection[int]) -> Summary:
        wanted = frozenset(cells)
        whole = [bundle for bundle in self._bundles if bundle <= wanted]
        others = sorted(wanted.difference(*whole))
        return merge(*(self._bundles[bundle] for bundle in whole), *(self._cells[each] for each in others))
