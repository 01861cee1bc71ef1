"""Which sales each refit sees, and which it is tested on.

The sales are dealt into *cells*, never splitting a property or a set of identical rows. Every fold, resample and
point of the learning curve is a set of cells, so one summary of each cell serves them all.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.sales import Sales, Training
from ..errors import InvalidOption, InvalidTable
from ..frozen import Integers, Mask

FOLDS = 5
CELLS = 20
_FEWEST_FOR_TIME = 10

Cells = tuple[int, ...]


@dataclass(frozen=True)
class Fold:
    train: Cells
    test: Cells

    def resamples(self, most: int) -> list[Cells]:
        """The training cells without each one in turn: a jackknife."""
        return [self.train[:index] + self.train[index + 1 :] for index in range(min(most, len(self.train)))]


@dataclass(frozen=True)
class Plan:
    sales: Sales
    cell: Integers  # (n,) each sale's
    folds: list[Fold]

    @classmethod
    def random(cls, sales: Sales, seed: int, cells: int = CELLS) -> "Plan":
        """A sale's fold is the same for any multiple of FOLDS `cells`."""
        cell = sales.folds(cells, seed)
        count = int(cell.max()) + 1
        folds = []
        for fold in range(min(FOLDS, count)):
            # Each fold starts at another cell, so that their first few cells make different samples.
            turned = [(start + fold * count // FOLDS) % count for start in range(count)]
            train = tuple(each for each in turned if each % FOLDS != fold)
            folds.append(Fold(train, tuple(range(fold, count, FOLDS))))
        return cls(sales, cell, folds)

    @classmethod
    def by_time(cls, training: Training, seed: int) -> "Plan":
        """Tests on the newest fifth. Undated sales sit out, as do earlier sales of the properties tested."""
        sales, slot = training.sales, training.schema.sale_date_slot
        if slot is None:
            raise InvalidOption(
                "A time split needs the date of each sale, and no feature is one. Add that column, give its type as "
                "'date' under 'types', or use the split 'random'."
            )
        dates = sales.inputs.numbers[slot]
        known = np.sort(dates[sales.first_of_each_unit()] if sales.group is None else dates)
        known = known[~np.isnan(known)]
        later = known[known > known[:1]]
        first_tested = max(known[-max(len(known) // FOLDS, 1)], later[0]) if len(later) else np.inf
        future = dates >= first_tested
        past = (dates < first_tested) & ~np.isin(sales.unit, sales.unit[future])
        if len(known) < _FEWEST_FOR_TIME or not future.any() or len(np.unique(sales.unit[past])) < FOLDS - 1:
            raise InvalidTable(
                f"A time split needs at least {_FEWEST_FOR_TIME} different dated sales, with {FOLDS - 1} or more of "
                "other properties before the day when the newest fifth begins. Add sales, or use the split 'random'."
            )
        cell = np.zeros(len(sales), dtype=np.intp)
        cell[past] = sales.take(past).folds(CELLS - CELLS // FOLDS, seed)
        count = int(cell.max()) + 1
        cell[~past] = np.where(future[~past], count, count + 1)
        return cls(sales, cell, [Fold(tuple(range(count)), (count,))])

    @classmethod
    def testing(cls, sales: Sales, rows: Integers, folds: int, seed: int) -> "Plan":
        """Folds that test only `rows`, which are whole units, and that all train on the other sales."""
        dealt = sales.take(rows).folds(folds, seed)
        count = int(dealt.max()) + 1
        cell = np.full(len(sales), count)
        cell[rows] = dealt
        cells = range(int(cell.max()) + 1)
        return cls(sales, cell, [Fold((*cells[:test], *cells[test + 1 :]), (test,)) for test in range(count)])

    @classmethod
    def few(cls, sales: Sales, size: int, seed: int) -> "Plan":
        """One fold, which trains on `size` sales and tests on all that share no unit with them.

        They are drawn by their rows in the table, so setting another row aside leaves the draw as it was.
        """
        places = np.argsort(np.random.default_rng(seed).permutation(sales.row.max() + 1))
        drawn = np.argsort(places[sales.row])[:size]
        cell = 1 + np.isin(sales.unit, sales.unit[drawn])
        cell[drawn] = 0
        return cls(sales, cell, [Fold((0,), (1,))])

    @cached_property
    def bundles(self) -> list[Cells]:
        """Sets of cells that most refits hold whole."""
        return [self.everything[start::FOLDS] for start in range(min(FOLDS, len(self.everything)))]

    @cached_property
    def everything(self) -> Cells:
        return tuple(range(int(self.cell.max()) + 1))

    @cached_property
    def tested(self) -> Integers:
        """The positions of the sales that get a held-out estimate."""
        return self.rows(sum((fold.test for fold in self.folds), ()))

    def chosen(self, cells: Cells) -> Mask:
        """Over all the cells."""
        return np.bincount(cells, minlength=len(self.everything)) > 0

    def rows(self, cells: Cells) -> Integers:
        return np.flatnonzero(self.chosen(cells)[self.cell])

    def units(self, cells: Cells) -> int:
        """How many independent sales they hold."""
        return sum(self._units[cell] for cell in cells)

    @cached_property
    def _units(self) -> list[int]:
        first = np.unique(self.sales.unit * len(self.everything) + self.cell)
        return np.bincount(first % len(self.everything)).tolist()


def make_plan(training: Training, split: str, seed: int) -> Plan:
    if split == "time":
        return Plan.by_time(training, seed)
    if (count := int(training.sales.unit.max()) + 1) < FOLDS:
        kind = "different sales" if training.sales.group is None else "different properties"
        raise InvalidTable(f"Comparing needs at least {FOLDS} {kind}, one for each fold, and this table has {count}.")
    return Plan.random(training.sales, seed)
