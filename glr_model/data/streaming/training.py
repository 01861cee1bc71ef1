"""From many files to a `Training`.

One pass draws a random sample, which settles the columns' types. A second completes each feature's range or
levels from every row. The fit then makes its own passes, through the shards.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from ...errors import InvalidTable, quoted
from ...limits import Limits
from ...options import TableOptions
from ...parallel import anywhere_in_order
from ...results import MOST_ROWS_LISTED, Excluded, Notice
from ..features import Feature, Schema, name_key
from ..files.reading import Table, read_table
from ..inference.learning import learn
from ..inference.types import typed_as
from ..register.prepare import prepare
from ..register.rows import Usable, read_sales, usable_rows
from ..sales import Sales, Training
from ..values.cells import level_key
from ..values.columns import parse_numbers, read_numbers
from ..values.conventions import Conventions
from .files import blaming, find_files
from .parts import Part, cut
from .sampling import Sample, draw_samples


@dataclass(frozen=True)
class _Survey:
    """What one part adds to the sample's picture."""

    features: list[Feature | None]  # those of the schema, then the target
    n_rows: int
    excluded: list[Excluded]
    unreadable: list[int]  # per numeric feature


def prepare_files(address: str, options: TableOptions, limits: Limits, auto: bool) -> Training:
    files, skipped = find_files(address)
    parts = [part for parts in anywhere_in_order(partial(cut, options, limits), files) for part in parts]
    filled = [(part, sample) for part, sample in zip(parts, draw_samples(parts), strict=True) if sample.length]
    if not filled:
        raise InvalidTable(f"The files at {quoted(address, 300)} have no rows.")
    parts, samples = map(list, zip(*filled, strict=True))
    starts = np.cumsum([0, *(sample.length for sample in samples)]).tolist()
    rows = np.concatenate([sample.rows + start for sample, start in zip(samples, starts, strict=False)])
    table = _stacked(samples, limits)
    training = prepare(table, options, limits, auto=auto)
    weight = table.find(options.weight or "")
    weight_feature = None if weight is None else typed_as(table, weight, "number", Conventions(table, options))

    schema, training = training.schema, replace(training, warnings=skipped + training.warnings)
    if len(table) == starts[-1]:
        for part, sample in filled:
            with blaming(part.file.address):
                _check_alike(read_table(sample.frame, limits=limits), schema, weight_feature)
        return training
    features, n_rows, shards = [*schema.features, schema.target], 0, []
    excluded: dict[str, Excluded] = {}
    unreadable = np.zeros(len(schema.numeric), dtype=int)
    keys = [{level_key(label, feature) for label in feature.levels} | {None} for feature in features]
    for part, start, survey in zip(
        parts, starts, anywhere_in_order(partial(_survey, schema, weight_feature), parts), strict=False
    ):
        features = list(map(_widened, features, survey.features, keys))
        n_rows += survey.n_rows
        unreadable += np.array(survey.unreadable, dtype=int)
        shards += [part] * bool(survey.n_rows)
        for some in survey.excluded:
            total = excluded.setdefault(some["reason"], some | {"count": 0, "rows": []})
            total["count"] += some["count"]
            total["rows"] = [*total["rows"], *(start + row for row in some["rows"])][:MOST_ROWS_LISTED]
    kept = {name: getattr(schema, name) for name in ("sale_date", "price_floor", "rules")}
    schema = Schema(features=features[:-1], target=features[-1], **kept)
    return replace(
        training,
        schema=schema,
        sales=replace(training.sales, row=rows[training.sales.row]),
        n_rows=n_rows,
        table=None,
        shards=[partial(_sales, schema, weight_feature, part) for part in shards],
        excluded=list(excluded.values()),
        warnings=[notice for notice in training.warnings if notice["code"] != "unreadable_values"]
        + [
            _unreadable(feature, count)
            for feature, count in zip(schema.numeric, unreadable.tolist(), strict=True)
            if count
        ],
    )


def _stacked(samples: list[Sample], limits: Limits) -> Table:
    """Columns match by name, spelled as in the first file that has them."""
    spellings: dict[str, str] = {}
    frames = [
        sample.frame.rename({name: spellings.setdefault(name_key(name), name) for name in sample.frame.columns})
        for sample in samples
    ]
    table = read_table(pl.concat(frames, how="diagonal_relaxed"), limits=limits)
    table.separator = samples[0].separator
    return table


def _check_alike(table: Table, schema: Schema, weight: Feature | None) -> None:
    for feature in filter(None, (schema.target, weight, *schema.features)):
        if not feature.name:
            continue
        if table.find(feature.name) is None:
            raise InvalidTable(f"The column {quoted(feature.name)} is missing. Add it, or list it in 'ignore'.")
        if feature.is_categorical or feature is weight:
            continue
        if read_numbers(table, feature.name, feature)[0] is not parse_numbers(table, feature.name, feature)[0]:
            raise InvalidTable(f"{quoted(feature.name)} is spelled unlike in the other files. Save them all alike.")


def _usable(table: Table, schema: Schema, weight: Feature | None) -> Usable:
    return usable_rows(table, schema.target if schema.target.name else None, weight, schema.price_floor)


def _survey(schema: Schema, weight: Feature | None, part: Part) -> _Survey:
    table = part.table()
    with blaming(part.file.address):
        _check_alike(table, schema, weight)
        usable = _usable(table, schema, weight)
        features = [*schema.features, schema.target]
        return _Survey(
            [learn(table, feature, usable) if feature.name and len(usable.target) else None for feature in features],
            len(usable.target),
            usable.excluded,
            [len(parse_numbers(table, feature.name, feature)[1]) for feature in schema.numeric],
        )


def _widened(feature: Feature, part: Feature | None, keys: set[str | None]) -> Feature:
    """New levels go last, so that the sample's codes stay right. Adds them to `keys`."""
    if part is None:
        return feature
    new = {key: label for label in part.levels if (key := level_key(label, feature)) not in keys}
    keys.update(new)
    ends = {"low": min(feature.low, part.low), "high": max(feature.high, part.high)}
    return feature.model_copy(update=ends | {"levels": (*feature.levels, *new.values())})


def _sales(schema: Schema, weight: Feature | None, part: Part) -> Sales:
    table = part.table()
    with blaming(part.file.address):
        return read_sales(table, schema, _usable(table, schema, weight))


def _unreadable(feature: Feature, count: int) -> Notice:
    message = f"{count:,} of the cells in {quoted(feature.name)} could not be read, and count as unknown."
    return Notice(code="unreadable_values", message=message, field=feature.name, count=count)
