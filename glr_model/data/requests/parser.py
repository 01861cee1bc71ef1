"""From rows, columns or a table to a model's inputs.

Each form fills one block of floats, with a line for each field: the numeric features, then the categorical ones.
`Matcher` judges the names and `Field` the values, so the forms differ only in how they are walked.
"""

import struct
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from ...errors import MOST_ERRORS_LISTED, InvalidRows, RowError, quoted
from ...frozen import Floats
from ...limits import Limits
from ...options import FileOptions
from ...results import Failure
from ..features import Schema
from ..files.bounds import past_limit
from ..files.reading import read_table
from ..files.source import Source, is_file
from ..files.table import Numbers, Table
from ..sales import Inputs
from .faults import Faults
from .fields import REAL, Field, bounds
from .matching import Matcher
from .parsed import ParsedRows, Sent

Columns = dict[Any, Sequence[Any]]
_LISTS = frozenset([list, tuple])
_DICTS = frozenset([dict])
_NOT_AN_OBJECT = Failure(code="invalid_row", field=None, message="A row must be an object of names and values.")


class RowParser:
    def __init__(self, schema: Schema, unused: Collection[str], refuse_negatives: bool, limits: Limits) -> None:
        self.limits, self._numeric = limits, len(schema.numeric)
        features = schema.numeric + schema.categorical
        self._fields = [Field(feature, refuse_negatives, limits) for feature in features]
        self._least, self._most = np.array([bounds(feature, refuse_negatives) for feature in features]).T[:, :, None]
        self._matcher = Matcher(schema, unused, limits)
        # An app sends the same names every time.
        self._keys = lru_cache(maxsize=16)(self._match_all)
        self._when_absent = np.array([[field.unknown] for field in self._fields], dtype=float)
        self._sale_date, self._newest_date = schema.sale_date, None
        if (slot := schema.sale_date_slot) is not None:
            self._when_absent[slot] = features[slot].high
            self._newest_date = features[slot].show(features[slot].high)

    def parse(self, source: Source, options: FileOptions, partial: bool) -> ParsedRows:
        """Unless `partial`, as a file always is, one bad row refuses them all. A missing column always does."""
        if isinstance(source, list | tuple):
            self._check_size(len(source))
            columns = _transposed(source)
            if columns is None or self._keys(tuple(columns))[1]:
                return self._from_rows(source, partial)
            return self._from_lists(columns, partial)
        if type(source) is dict and _LISTS.issuperset(map(type, source.values())):
            return self._from_lists({key: tuple(values) for key, values in source.items()}, partial)
        wanted = [field.name for field in self._fields]
        table = read_table(source, wanted=wanted, options=options, limits=self.limits)
        return self._from_table(table, partial or is_file(source))

    def _from_lists(self, columns: Columns, partial: bool) -> ParsedRows:
        """Plain numbers are packed unread, and checked all at once: one row cannot afford a check for each column."""
        keys, faults = self._all_keys(columns), Faults()
        count = _length({name: columns[key] for name, key in keys.items()} or columns)
        self._check_size(count)
        pack, lines, unread = struct.Struct(f"{count}d").pack, [], []
        for slot, field in enumerate(self._fields):
            if field.name not in keys:
                lines.append(self._when_absent[slot].tobytes() * count)
                continue
            values = columns[keys[field.name]]
            if field.is_literal and REAL.issuperset(map(type, values)):
                with suppress(struct.error):  # a whole number beyond the floats
                    lines.append(pack(*values))
                    unread.append(slot)
                    continue
            meanings, problems = field.read_list(values)
            lines.append(pack(*meanings))
            if problems:
                faults.add_values(field.name, problems)
        block = np.ndarray((len(lines), count), float, bytearray().join(lines))
        # NaN equals nothing, so this finds it too.
        if np.count_nonzero(outside := np.minimum(np.maximum(block, self._least), self._most) != block):
            for slot in set(unread).intersection(outside.any(axis=1).nonzero()[0].tolist()):
                field = self._fields[slot]
                block[slot], problems = field.read_list(columns[keys[field.name]])
                faults.add_values(field.name, problems)
        if faults and not partial:
            raise faults.refusal()
        return self._finish(block, faults, partial, self._sale_date not in keys, columns)

    def _from_rows(self, rows: Sequence[Any], partial: bool) -> ParsedRows:
        """Rows with differing names. Until they are accepted, the work is in proportion to what they hold."""
        alike: dict[tuple[Any, ...] | None, list[int]] = defaultdict(list)
        for index, row in enumerate(rows):
            alike[tuple(row) if isinstance(row, Mapping) else None].append(index)
        places: dict[str, list[int]] = defaultdict(list)
        given: dict[str, list[Any]] = defaultdict(list)
        faults, undated = Faults(), False
        for names, indices in alike.items():
            match = self._matcher.match(names or ())
            in_full = len(faults) < MOST_ERRORS_LISTED
            found = [_NOT_AN_OBJECT] if names is None else self._matcher.failures(match, hints=in_full)
            if failures := list(islice(found, None if in_full else 1)):
                faults += [(failure, indices) for failure in failures]
                continue
            undated |= self._sale_date not in match.keys
            for name, key in match.keys.items():
                places[name] += indices
                given[name] += [rows[index][key] for index in indices]
        for field in self._fields:
            given[field.name], problems = field.read_list(given[field.name])
            faults.add_values(field.name, {places[field.name][at]: why for at, why in problems.items()})
        if faults and not partial:
            raise faults.refusal()
        block = self._when_absent.repeat(len(rows), axis=1)
        for line, field in zip(block, self._fields, strict=True):
            line[places[field.name]] = given[field.name]
        return self._finish(
            block, faults, partial, undated, [dict(row) if isinstance(row, Mapping) else {} for row in rows]
        )

    def _from_table(self, table: Table, partial: bool) -> ParsedRows:
        keys, faults = self._all_keys(table.names), Faults()
        block = np.empty((len(self._fields), len(table)))
        copies = {}
        for line, field, when_absent in zip(block, self._fields, self._when_absent, strict=True):
            if field.name not in keys:
                line[:] = when_absent
            elif problems := field.read_column(table, keys[field.name], line):
                faults.add_values(field.name, problems)
            elif field.is_literal:
                copies[keys[field.name]] = line
        if faults and not partial:
            raise faults.refusal()
        # Columns of numbers are the caller's own arrays, and the block already has a copy of most.
        columns = {
            name: Numbers(copies[name] if name in copies else cells.array.copy())
            if isinstance(cells, Numbers)
            else cells
            for name, cells in table.columns.items()
        }
        return self._finish(
            block, faults, partial, self._sale_date not in keys, Table(columns, len(table), table.separator)
        )

    def _finish(self, block: Floats, faults: Faults, partial: bool, undated: bool, sent: Source) -> ParsedRows:
        inputs = Inputs(block[: self._numeric], block[self._numeric :].astype(np.intp))
        failures = faults.by_row(len(inputs)) if faults else None
        return ParsedRows(inputs, failures, self._newest_date if undated else None, partial, Sent(sent, self.limits))

    def _match_all(self, names: tuple[Any, ...]) -> tuple[dict[str, Any], list[Failure]]:
        match = self._matcher.match(names)
        return match.keys, list(self._matcher.failures(match))

    def _all_keys(self, names: Collection[Any]) -> dict[str, Any]:
        keys, failures = self._keys(tuple(names))
        if failures:
            raise InvalidRows.listing([RowError(row=None, **failure) for failure in failures])
        return keys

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
