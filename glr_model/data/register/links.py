"""Which rows belong together: the records of one sale, and the sales of one property.

A grouping gives each row the position of one row of its group.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ...frozen import Floats, Integers, Mask
from ..features import Schema
from ..files.table import Table
from ..sales import Sales
from ..statistics import fingerprint
from .rows import label_numbers

# One house at one price is one deed, recorded again, within this many days.
_SOON = 92
# Where the property is known, its sales are held out together anyway, so a resale is given the benefit of the doubt.
_SOON_FOR_A_PROPERTY = 14
# A label on more rows than this is a word such as "unknown", or a whole estate.
_MOST_ROWS_OF_A_PROPERTY = 25


def grouped(*columns: Floats | Integers) -> Integers:
    """Rows that are equal in every column."""
    keys = fingerprint(columns)
    ordered = np.sort(keys)
    if (starts := np.r_[True, ordered[1:] != ordered[:-1]]).all():
        return np.arange(len(keys))
    return _in_runs(np.argsort(keys), starts)


def sizes_of(groups: Integers) -> Integers:
    """How many rows each row's group has."""
    return np.bincount(groups)[groups]


def joined(count: int, groupings: Iterable[Integers]) -> Integers:
    """Rows that any chain of the `groupings` connects."""
    result, alone = np.arange(count), np.arange(count)
    ends = [np.stack([alone, groups])[:, groups != alone] for groups in groupings]
    links = np.hstack(ends) if ends else np.zeros((2, 0), dtype=np.intp)
    while (apart := result[links[0]] != result[links[1]]).any():
        links = links[:, apart]
        np.minimum.at(result, result[links].max(axis=0), result[links].min(axis=0))
        while ((onward := result[result]) != result).any():
            result = onward
    return result


def _in_runs(order: Integers, starts: Mask) -> Integers:
    groups = np.empty(len(order), dtype=np.intp)
    groups[order] = order[starts][starts.cumsum() - 1]
    return groups


def _pairs(*columns: Floats | Integers) -> int:
    """How many pairs of rows are equal in every column."""
    counts = np.unique(fingerprint(columns), return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2


class Links:
    def __init__(self, table: Table, schema: Schema, sales: Sales) -> None:
        self._table, self._schema, self._sales = table, schema, sales
        self._alone = np.arange(len(sales))
        slot = schema.sale_date_slot
        self.is_dated = slot is not None
        # Undated rows come last.
        self.days = np.zeros(len(sales)) if slot is None else np.nan_to_num(sales.inputs.numbers[slot], nan=1e9)

    @cached_property
    def properties(self) -> Integers:
        rules = self._schema.rules
        if rules.group is None or self._table.find(rules.group) is None:
            return self._alone
        groups = self._labelled(rules.group)
        return groups if rules.group_is_given else self._where(sizes_of(groups) <= _MOST_ROWS_OF_A_PROPERTY, groups)

    @cached_property
    def property_labels(self) -> Integers:
        """All equal where the table has none."""
        group = self._schema.rules.group
        if group is None or self._table.find(group) is None:
            return np.zeros_like(self._alone)
        return np.nan_to_num(label_numbers(self._table, group)[self._sales.row]).view(np.int64)

    @cached_property
    def deeds(self) -> Integers:
        """Rows with one identifier and one price, at about one time."""
        names = filter(self._table.find, self._schema.rules.deeds)
        return joined(len(self._alone), (self._at_one_price(self._labelled(name), name) for name in names))

    @cached_property
    def copies(self) -> Integers:
        """Rows that tell of one house at one price, at about one time, where chance does not explain that."""
        inputs, prices = self._sales.inputs, self._sales.target
        facts = [values for f, values in zip(self._schema.numeric, inputs.numbers, strict=True) if f.type != "date"]
        houses = grouped(np.zeros(len(prices)), *facts, *inputs.codes)
        if (houses == self._alone).all() or np.count_nonzero(houses == self._alone) < 10:
            return self._alone
        # In a block of like flats, some sell at one price; but most do not.
        by_luck = min(0.5, 25 * _pairs(prices) / (len(prices) * (len(prices) - 1) / 2))
        if _pairs(houses, prices) <= by_luck * _pairs(houses):
            return self._alone
        copies = self._at_one_price(houses, self._schema.rules.group)
        # A few twins may have their own parcels. Where many rows do, the copies were given new labels.
        return copies if _is_rife(copies) else self._soon(copies, self.property_labels, _SOON)

    @cached_property
    def bundles(self) -> Integers:
        """Rows with one price on one day: a deed's, or a coincidence."""
        return grouped(self._sales.target, self.days)

    @cached_property
    def bundles_are_deeds(self) -> bool:
        """Whether far more rows share a price and a day than chance would have it."""
        if not self.is_dated:
            return False
        count, shared = len(self._alone), int((sizes_of(self.bundles) - 1).sum()) // 2
        by_luck = shared and _pairs(self._sales.target) * _pairs(self.days) / (count * (count - 1) / 2)
        return shared > 3 * by_luck + max(2, count / 100)

    def coincidence(self, rows: Integers) -> Floats:
        """The log of the chance that the other rows of each one's bundle have its price by luck."""
        others = sizes_of(self.bundles)[rows] - 1
        at_price, on_day = (_occurrences(values, values[rows]) for values in (self._sales.target, self.days))
        expected = (at_price - others - 0.5) / len(self._alone) * on_day
        return np.minimum(1 + np.log(expected / others), 0.0) * others.astype(float)

    def held_together(self, *, are_judged: bool) -> Integers | None:
        """What `Sales.group` is. Once the rows are judged, no copies or deeds of several rows are left."""
        groupings = [] if self.properties is self._alone else [self.properties]
        if self.is_dated:
            groupings.append(self._unlikely_bundles())
        if not are_judged and (self.is_dated or self._schema.rules.deeds):
            groupings += [self.deeds, self.copies]
        if self._schema.rules.group_is_given or any((groups != self._alone).any() for groups in groupings):
            twins = grouped(self._sales.fingerprints, self.property_labels)
            together = joined(len(self._alone), [*groupings, twins])
            if self._schema.rules.group or (together != joined(len(twins), [twins])).any():
                return together
        return None

    def _unlikely_bundles(self) -> Integers:
        if self.bundles_are_deeds:
            return self.bundles
        unlikely = sizes_of(self.bundles) > 2
        if unlikely.any():
            unlikely[unlikely] = self.coincidence(np.flatnonzero(unlikely)) < np.log(1e-4)
        return self._where(unlikely, self.bundles)

    def _labelled(self, name: str) -> Integers:
        exact = name == self._schema.rules.group and self._schema.rules.group_is_given
        labels = label_numbers(self._table, name, as_levels=exact)[self._sales.row]
        return self._where(~np.isnan(labels), grouped(labels))

    def _where(self, rows: Mask, groups: Integers) -> Integers:
        return np.where(rows, groups, self._alone)

    def _at_one_price(self, groups: Integers, label: str | None) -> Integers:
        found, rules = self._soon(groups, self._sales.target, _SOON), self._schema.rules
        may_be_resales = label is not None and label == rules.group and not _is_rife(found)
        return self._soon(found, self._sales.target, _SOON_FOR_A_PROPERTY) if may_be_resales else found

    def _soon(self, groups: Integers, alike: Floats | Integers, longest: int) -> Integers:
        """`groups`, parted where `alike` differs or more than `longest` days pass."""
        result, rows = self._alone.copy(), np.flatnonzero(sizes_of(groups) > 1)
        if len(rows):
            keys, days = fingerprint([groups[rows], alike[rows]]), self.days[rows]
            order = np.lexsort((days, keys))
            starts = np.r_[True, (np.diff(keys[order]) != 0) | (np.diff(days[order]) > longest)]
            result[rows] = rows[_in_runs(order, starts)]
        return result


def _is_rife(groups: Integers) -> bool:
    return bool(np.count_nonzero(groups != np.arange(len(groups))) >= max(10, len(groups) / 20))


def _occurrences(values: Floats, of: Floats) -> Integers:
    distinct, counts = np.unique(values, return_counts=True)
    return counts[distinct.searchsorted(of)]
