"""Which of the new rows are sales that the model already holds."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import polars as pl

from ...errors import InvalidTable
from ...frozen import Floats, Mask
from ...options import TableOptions
from ..features import Feature, Schema
from ..files.table import Table
from ..inference.types import EMPTY, Unusable, infer
from ..values.cells import level_key
from ..values.columns import parse_numbers, read_distinct
from ..values.conventions import Conventions


def is_sent_again(
    both: Table, kept: Table, new: Table, meanings: Mapping[Feature, Floats], schema: Schema, options: TableOptions
) -> Mask:
    """For each row of `both`, which is `kept` and then `new`.

    Rows are one sale if they agree in price, features and identifiers, however those are spelled. Two flats can
    agree in all that a file records, so each kept row accounts for only one new row.
    """
    used = {feature.name for feature in (*meanings, *schema.categorical)}
    labels = [
        Feature(name=name, type="category") for name in _identifiers(kept, new, schema, options) if name not in used
    ]
    keys = [*map(pl.Series, meanings.values()), *(_levels(both, each) for each in (*schema.categorical, *labels))]
    frame = pl.DataFrame({str(place): key for place, key in enumerate(keys)})
    facts, ids = frame.columns[: len(keys) - len(labels)], frame.columns[len(keys) - len(labels) :]
    # A blank identifier tells nothing, so it cannot part rows that are otherwise equal.
    frame = frame.with_columns(pl.when(pl.col(name).is_not_null().all().over(facts)).then(name) for name in ids)
    is_new = pl.col("is_new")
    matched = is_new & (is_new.cum_sum() <= (~is_new).sum())
    marked = frame.with_columns(is_new=np.arange(len(both)) >= len(kept))
    return marked.select(matched.over(frame.columns)).to_series().to_numpy()


def _identifiers(kept: Table, new: Table, schema: Schema, options: TableOptions) -> list[str]:
    """The columns that tell rows apart and say nothing else: ids, addresses and links, but not row numbers."""
    names, conventions = [], Conventions(kept, options)
    for name in kept.names:
        if new.find(name) is None or _counts_rows(new, name):
            continue
        with suppress(InvalidTable):
            found = infer(kept, name, conventions, required=False)
            if (isinstance(found, Unusable) and found is not EMPTY) or name in (
                schema.rules.group,
                *schema.rules.deeds,
            ):
                names.append(name)
    return names


def _counts_rows(table: Table, name: str) -> bool:
    """Every export starts counting anew."""
    numbers = parse_numbers(table, name, Feature(name=name, type="number"))[0]
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _levels(table: Table, feature: Feature) -> pl.Series:
    distinct = table[feature.name].distinct
    keys, _ = read_distinct(distinct, lambda value: level_key(value, feature), None)
    return pl.Series(keys, dtype=pl.String).gather(distinct.codes)
