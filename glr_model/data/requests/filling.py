"""Filling the block of `Layout` from each form of request.

`Matcher` judges the names and `Field` the values, so the forms differ only in how they are walked.
"""

import struct
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np

from ...errors import InvalidRows, RowError
from ...frozen import Floats
from ...options import RowOptions
from ...results import Failure
from ..files.bounds import check_density
from ..files.source import Source
from ..files.table import Table
from .faults import Faults
from .fields import REAL
from .layout import Gaps, Layout
from .matching import Matcher

Columns = Mapping[Any, Any]  # of lists or, in a `Batch`, arrays
# Rows with this many different wrong names get every fault and a hint. Later ones get their first fault.
_MOST_EXPLAINED = 5
_NOT_AN_OBJECT = Failure(code="invalid_row", field=None, message="A row must be an object of names and values.")


class Filled(NamedTuple):
    block: Floats
    gaps: Gaps
    faults: Faults
    sent: Source  # a copy


class Plan(NamedTuple):
    """How to read rows that all have the same names."""

    keys: dict[str, Any]
    slots: list[tuple[int, Callable[[Any], float], Any]]  # each sent field's line, its rule, and its key
    gaps: Gaps
    failures: list[Failure]

    def accepted(self) -> Self:
        if self.failures:
            raise InvalidRows.listing([RowError(row=None, **failure) for failure in self.failures])
        return self


def from_row(layout: Layout, row: dict[Any, Any], plan: Plan) -> Filled | None:
    """One row alone, the commonest request. None if anything is wrong with it."""
    line = layout.when_absent[:, 0].tolist()
    try:
        for slot, meaning, key in plan.slots:
            line[slot] = meaning(row[key])
    except (ValueError, TypeError):
        return None
    return None if plan.failures else Filled(np.array(line, dtype=float)[:, None], plan.gaps, Faults(), [row.copy()])


def from_lists(layout: Layout, columns: Columns, plan: Plan, count: int) -> Filled:
    """Plain numbers are packed unread, and checked all at once: a few rows cannot afford a check for each column."""
    keys, faults = plan.keys, Faults()
    pack, lines, unread = struct.Struct(f"{count}d").pack, [], []
    for slot, field in enumerate(layout.fields):
        if field.name not in keys:
            lines.append(layout.when_absent[slot].tobytes() * count)
            continue
        values = columns[keys[field.name]]
        if type(values) is np.ndarray:
            if field.is_number:
                lines.append(values.tobytes())
                unread.append(slot)
                continue
            values = values.tolist()
        if field.is_number and REAL.issuperset(map(type, values)):
            try:
                lines.append(pack(*values))
                unread.append(slot)
                continue
            except struct.error:  # a whole number beyond the floats
                pass
        meanings, problems = field.read_list(values)
        lines.append(pack(*meanings))
        if problems:
            faults.add_values(field.name, problems)
    block = np.ndarray((len(lines), count), float, bytearray().join(lines))
    # NaN equals nothing, so this finds it too.
    if np.count_nonzero(outside := np.minimum(np.maximum(block, layout.plain_lows), layout.plain_highs) != block):
        for slot in set(unread).intersection(outside.nonzero()[0].tolist()):
            field = layout.fields[slot]
            block[slot], problems = field.read_list(columns[keys[field.name]])
            faults.add_values(field.name, problems)
    return Filled(block, plan.gaps, faults, columns)


def from_rows(layout: Layout, matcher: Matcher, rows: Sequence[Any], options: RowOptions, partial: bool) -> Filled:
    """Rows with differing names. Until they are accepted, the work is in proportion to what they hold."""
    alike: dict[tuple[Any, ...] | None, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        alike[tuple(row) if isinstance(row, Mapping) else None].append(index)
    places: dict[str, list[int]] = defaultdict(list)
    given: dict[str, list[Any]] = defaultdict(list)
    faults, refused, explained = Faults(), [], 0
    for names, indices in alike.items():
        match = matcher.match(names or (), options.as_of is not None)
        in_full = explained < _MOST_EXPLAINED
        found = [_NOT_AN_OBJECT] if names is None else matcher.failures(match, options.allow_missing, in_full)
        if failures := list(islice(found, None if in_full else 1)):
            faults += [(failure, indices) for failure in failures]
            refused += indices
            explained += 1
            continue
        for name, key in match.keys.items():
            places[name] += indices
            given[name] += [rows[index][key] for index in indices]
    for field in layout.fields:
        given[field.name], problems = field.read_list(given[field.name])
        faults.add_values(field.name, {places[field.name][at]: why for at, why in problems.items()})
    if faults and not partial:
        raise faults.refusal()
    check_density(len(refused), len(layout.fields), len(rows) - len(refused) + len(alike))
    block = layout.when_absent.repeat(len(rows), axis=1)
    absent = np.ones(block.shape, dtype=bool)
    absent[:, refused] = False
    for slot, field in enumerate(layout.fields):
        block[slot, places[field.name]], absent[slot, places[field.name]] = given[field.name], False
    sent = [dict(row) if isinstance(row, Mapping) else {} for row in rows]
    return Filled(block, layout.gaps(absent), faults, sent)


def from_table(layout: Layout, table: Table, plan: Plan) -> Filled:
    block, faults, copies = np.empty((len(layout.fields), len(table))), Faults(), {}
    faults += [(Failure(code="invalid_row", field=None, message=why), [row]) for row, why in table.malformed.items()]
    for line, field, when_absent in zip(block, layout.fields, layout.when_absent, strict=True):
        if (name := plan.keys.get(field.name)) is None:
            line[:] = when_absent
        elif problems := field.read_column(table, name, line):
            faults.add_values(field.name, problems)
        elif field.keeps_numbers:
            copies[name] = line
    return Filled(block, plan.gaps, faults, table.detached(copies))
