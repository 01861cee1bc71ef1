"""From rows, columns or a table to a model's inputs.

Each form fills the one block of `Layout`. `Matcher` judges the names and `Field` the values, so the forms differ only
in how they are walked.
"""

import struct
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np

from ...errors import InvalidRows, RowError, quoted
from ...frozen import Floats
from ...limits import Limits
from ...options import PredictOptions, RowOptions
from ...results import Failure
from ..files.bounds import past_limit
from ..files.reading import read_table
from ..files.source import Source, is_file
from ..files.table import Table
from .batch import Batch
from .faults import Faults
from .fields import REAL
from .layout import Gaps, Layout
from .matching import Matcher
from .parsed import ParsedRows, Sent
from .rules import Rules

Columns = Mapping[Any, Any]  # of lists or, in a `Batch`, arrays
_LISTS = frozenset([list, tuple])
# Rows with this many different wrong names get every fault and a hint. Later ones get their first fault.
_MOST_EXPLAINED = 5
_DICTS = frozenset([dict])
_NOT_AN_OBJECT = Failure(code="invalid_row", field=None, message="A row must be an object of names and values.")


class _Filled(NamedTuple):
    block: Floats
    gaps: Gaps
    faults: Faults
    sent: Source  # a copy


class _Plan(NamedTuple):
    """How to read rows that all have the same names."""

    keys: dict[str, Any]
    gaps: Gaps
    failures: list[Failure]

    def accepted(self) -> Self:
        if self.failures:
            raise InvalidRows.listing([RowError(row=None, **failure) for failure in self.failures])
        return self


class RowParser:
    def __init__(self, rules: Rules, limits: Limits) -> None:
        self.limits, self._layout, self._matcher = limits, Layout(rules, limits), Matcher(rules, limits)
        self._fields = self._layout.fields
        self._names = [field.name for field in self._fields]
        # An app sends the same names every time.
        self._plan = lru_cache(maxsize=16)(self._make_plan)

    def parse(self, source: Source, options: RowOptions, partial: bool) -> ParsedRows:
        """Unless `partial`, as a file always is, one bad row refuses them all. A missing column always does."""
        read = None
        if isinstance(source, Batch):
            self._check_size(source.length)
            plan = self._plan_for(source.columns, options)
            if plan.failures or (filled := self._from_lists(source.columns, plan, source.length)).faults:
                return self.parse(source.usual(), options, partial)
            filled = filled._replace(sent=source)
        elif isinstance(source, list | tuple):
            self._check_size(len(source))
            columns = _transposed(source)
            if columns is None or (plan := self._plan_for(columns, options)).failures:
                filled = self._from_rows(source, options, partial)
            else:
                filled = self._from_lists(columns, plan, len(source))
        elif type(source) is dict and _LISTS.issuperset(map(type, source.values())):
            plan = self._plan_for(source, options).accepted()
            self._check_size(count := _length({name: source[key] for name, key in plan.keys.items()} or source))
            filled = self._from_lists({key: tuple(values) for key, values in source.items()}, plan, count)
        else:
            table = read_table(source, wanted=self._names, options=options, limits=self.limits, scoring=True)
            filled = self._from_table(table, self._plan_for(table.names, options).accepted())
            if is_file(source):
                partial, read = True, table.read
        block, gaps, faults, sent = filled
        inputs, as_of = self._layout.inputs(block, gaps, options.as_of, faults)
        if faults and not partial:
            raise faults.refusal()
        left_out = gaps.left_out
        if left_out is not None and left_out.shape[1] != len(inputs):
            left_out = left_out.repeat(len(inputs), axis=1)
        failures = faults.by_row(len(inputs)) if faults else None
        like_input = isinstance(options, PredictOptions) and options.like_input
        return ParsedRows(inputs, left_out, failures, as_of, partial, Sent(sent, self.limits, like_input, read))

    def _from_lists(self, columns: Columns, plan: _Plan, count: int) -> _Filled:
        """Plain numbers are packed unread, and checked all at once: one row cannot afford a check for each column."""
        layout, keys, faults = self._layout, plan.keys, Faults()
        pack, lines, unread = struct.Struct(f"{count}d").pack, [], []
        for slot, field in enumerate(self._fields):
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
                field = self._fields[slot]
                block[slot], problems = field.read_list(columns[keys[field.name]])
                faults.add_values(field.name, problems)
        return _Filled(block, plan.gaps, faults, columns)

    def _from_rows(self, rows: Sequence[Any], options: RowOptions, partial: bool) -> _Filled:
        """Rows with differing names. Until they are accepted, the work is in proportion to what they hold."""
        alike: dict[tuple[Any, ...] | None, list[int]] = defaultdict(list)
        for index, row in enumerate(rows):
            alike[tuple(row) if isinstance(row, Mapping) else None].append(index)
        places: dict[str, list[int]] = defaultdict(list)
        given: dict[str, list[Any]] = defaultdict(list)
        faults, refused, explained = Faults(), [], 0
        for names, indices in alike.items():
            match = self._matcher.match(names or (), options.as_of is not None)
            in_full = explained < _MOST_EXPLAINED
            found = [_NOT_AN_OBJECT] if names is None else self._matcher.failures(match, options.allow_missing, in_full)
            if failures := list(islice(found, None if in_full else 1)):
                faults += [(failure, indices) for failure in failures]
                refused += indices
                explained += 1
                continue
            for name, key in match.keys.items():
                places[name] += indices
                given[name] += [rows[index][key] for index in indices]
        for field in self._fields:
            given[field.name], problems = field.read_list(given[field.name])
            faults.add_values(field.name, {places[field.name][at]: why for at, why in problems.items()})
        if faults and not partial:
            raise faults.refusal()
        block = self._layout.when_absent.repeat(len(rows), axis=1)
        absent = np.ones(block.shape, dtype=bool)
        absent[:, refused] = False
        for slot, field in enumerate(self._fields):
            block[slot, places[field.name]], absent[slot, places[field.name]] = given[field.name], False
        sent = [dict(row) if isinstance(row, Mapping) else {} for row in rows]
        return _Filled(block, self._layout.gaps(absent), faults, sent)

    def _from_table(self, table: Table, plan: _Plan) -> _Filled:
        block, faults, copies = np.empty((len(self._fields), len(table))), Faults(), {}
        faults += [
            (Failure(code="invalid_row", field=None, message=why), [row]) for row, why in table.malformed.items()
        ]
        for line, field, when_absent in zip(block, self._fields, self._layout.when_absent, strict=True):
            if (name := plan.keys.get(field.name)) is None:
                line[:] = when_absent
            elif problems := field.read_column(table, name, line):
                faults.add_values(field.name, problems)
            elif field.keeps_numbers:
                copies[name] = line
        return _Filled(block, plan.gaps, faults, table.detached(copies))

    def _plan_for(self, names: Collection[Any], options: RowOptions) -> _Plan:
        return self._plan(tuple(names), options.as_of is not None, options.allow_missing)

    def _make_plan(self, names: tuple[Any, ...], is_dated: bool, allow_missing: bool) -> _Plan:
        match = self._matcher.match(names, is_dated)
        gaps = self._layout.gaps(np.array([[field.name not in match.keys] for field in self._fields]))
        return _Plan(match.keys, gaps, list(self._matcher.failures(match, allow_missing)))

    def _check_size(self, count: int) -> None:
        if count > self.limits.max_rows:
            raise past_limit("The request has more rows", "max_rows", self.limits)
        if count * len(self._fields) > self.limits.max_cells:
            raise past_limit("The request has more cells", "max_cells", self.limits)


def _transposed(rows: Sequence[Any]) -> Columns | None:
    """The values under each of the first row's keys, if all the rows have just those keys."""
    if not rows or not _DICTS.issuperset(map(type, rows)) or not rows[0]:
        return None
    if len(rows) == 1:
        return dict(zip(rows[0], zip(rows[0].values()), strict=False))
    if sum(map(len, rows)) == len(rows) * len(rows[0]):
        with suppress(KeyError):
            return {key: [row[key] for row in rows] for key in rows[0]}
    return None


def _length(columns: Columns) -> int:
    lengths = {len(values): name for name, values in columns.items()}
    if len(lengths) > 1:
        (first, first_name), (second, second_name), *_ = lengths.items()
        raise InvalidRows(
            f"The columns must be equally long, but {quoted(first_name)} has {first:,} values and "
            f"{quoted(second_name)} has {second:,}. Use null for a value that is unknown."
        )
    return next(iter(lengths), 0)
