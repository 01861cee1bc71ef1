"""From rows, columns or a table to a model's inputs."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from ...errors import InvalidRows, quoted
from ...limits import Limits
from ...options import PredictOptions, RowOptions
from ...results import Read
from ..files.bounds import past_limit
from ..files.reading import read_table
from ..files.source import Source, is_file
from .batch import Batch
from .filling import Columns, Filled, Plan, from_lists, from_row, from_rows, from_table
from .layout import Layout
from .matching import Matcher
from .parsed import ParsedRows, Sent
from .rules import Rules

_LISTS = frozenset([list, tuple])
_DICTS = frozenset([dict])
_PLAINLY_READ = Read(encoding="utf-8", sheet=None, sheets=[], passed_over=[])


class RowParser:
    def __init__(self, rules: Rules, limits: Limits) -> None:
        self.limits, self._layout, self._matcher = limits, Layout(rules, limits), Matcher(rules, limits)
        self._names, self._width = [field.name for field in self._layout.fields], len(rules.schema.features)
        # An app sends the same names every time.
        self._plan = lru_cache(maxsize=16)(self._make_plan)

    def parse(self, source: Source, options: RowOptions, partial: bool) -> ParsedRows:
        """Unless `partial`, as a file always is, one bad row refuses them all. A missing column always does."""
        read = None
        if isinstance(source, Batch):
            self._check_size(source.length)
            plan = self._plan_for(source.columns, options)
            if plan.failures or (filled := from_lists(self._layout, source.columns, plan, source.length)).faults:
                return self.parse(source.usual(), options, partial)
            filled = filled._replace(sent=source)
        elif isinstance(source, list | tuple):
            filled = self._fill_rows(source, options, partial)
        elif type(source) is dict and _LISTS.issuperset(map(type, source.values())):
            plan = self._plan_for(source, options).accepted()
            self._check_size(count := _length({name: source[key] for name, key in plan.keys.items()} or source))
            filled = from_lists(self._layout, {key: tuple(values) for key, values in source.items()}, plan, count)
        else:
            table = read_table(source, wanted=self._names, options=options, limits=self.limits, scoring=True)
            filled = from_table(self._layout, table, self._plan_for(table.names, options).accepted())
            if is_file(source):
                partial, read = True, None if table.read == _PLAINLY_READ else table.read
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

    def _fill_rows(self, rows: Sequence[Any], options: RowOptions, partial: bool) -> Filled:
        self._check_size(len(rows))
        if len(rows) == 1 and type(rows[0]) is dict:
            if filled := from_row(self._layout, rows[0], self._plan_for(rows[0], options)):
                return filled
        elif (columns := _transposed(rows)) and not (plan := self._plan_for(columns, options)).failures:
            return from_lists(self._layout, columns, plan, len(rows))
        return from_rows(self._layout, self._matcher, rows, options, partial)

    def _plan_for(self, names: Collection[Any], options: RowOptions) -> Plan:
        return self._plan(tuple(names), options.as_of is not None, options.allow_missing)

    def _make_plan(self, names: tuple[Any, ...], is_dated: bool, allow_missing: bool) -> Plan:
        match = self._matcher.match(names, is_dated)
        gaps = self._layout.gaps(np.array([[name not in match.keys] for name in self._names]))
        fields = enumerate(self._layout.fields)
        slots = [(slot, field.meaning, match.keys[field.name]) for slot, field in fields if field.name in match.keys]
        return Plan(match.keys, slots, gaps, list(self._matcher.failures(match, allow_missing)))

    def _check_size(self, count: int) -> None:
        if count > self.limits.max_rows:
            raise past_limit("The request has more rows", "max_rows", self.limits)
        if count * self._width > self.limits.max_cells:
            raise past_limit("The request has more cells", "max_cells", self.limits)


def _transposed(rows: Sequence[Any]) -> Columns | None:
    """The values under each of the first row's keys, if all the rows have just those keys."""
    if not rows or not _DICTS.issuperset(map(type, rows)):
        return None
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
