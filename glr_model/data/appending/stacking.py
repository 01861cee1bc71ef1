"""One table beneath another, such that each cell still means what it did in its own file."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from ...errors import InvalidTable, did_you_mean, quoted
from ...frozen import Floats
from ...limits import Limits
from ...options import TableOptions
from ..features import Feature, Schema
from ..files.reading import Table, read_table
from ..inference.epochs import with_plain_dates
from ..inference.types import typed_as
from ..values.cells import is_blank
from ..values.columns import parse_numbers, read_numbers
from ..values.conventions import Conventions
from .repeats import is_sent_again


def with_new_sales(
    kept: Table, new: Table, schema: Schema, options: TableOptions, reading: TableOptions, limits: Limits
) -> Table:
    """`kept`, then the rows of `new` that it lacks. `options` are the model's, and `reading` is for `new`."""
    measured = [*schema.numeric, schema.target]
    if weight := kept.find(options.weight or ""):
        measured.append(typed_as(kept, weight, "number", Conventions(kept, options)))
    _check_columns(kept, new, [*measured, *schema.categorical])
    measured += filter(None, (schema.rules.earlier_price, schema.rules.earlier_date))
    # Which values are placeholders is judged again.
    measured = [feature.spelled(unknowns=()) for feature in measured]
    meanings = {
        feature: np.concatenate([parse_numbers(kept, feature.name, feature)[0], _meaning(new, feature, reading)])
        for feature in measured
    }
    frame = _stacked(kept, with_plain_dates(new, options))
    rows = np.flatnonzero(~is_sent_again(read_table(frame, limits=limits), kept, new, meanings, schema, options))
    frame, meanings = frame[rows], {feature: values[rows] for feature, values in meanings.items()}
    # One column's spelling is evidence for another's, so respelling one may unsettle the next.
    while True:
        table = replace(read_table(frame, limits=limits), separator=kept.separator, read=new.read)
        conventions = Conventions(table, options)
        misread = [each for each, values in meanings.items() if not _reads_as(table, each, values, conventions)]
        if not misread:
            return table
        frame = frame.with_columns(_respelled(frame[each.name], each, meanings.pop(each)) for each in misread)


def _check_columns(kept: Table, new: Table, features: list[Feature]) -> None:
    """Rows of JSON leave out what is blank, so a column that has had blanks may be absent, unless another is new."""
    strangers = [name for name in new.names if kept.find(name) is None]
    for name in (feature.name for feature in features if new.find(feature.name) is None):
        cells = kept[name].distinct
        if strangers or not any(
            count and is_blank(cell) for cell, count in zip(cells.values, cells.counts, strict=True)
        ):
            hint = did_you_mean(name, strangers, "The new columns are") if strangers else "Add it."
            raise InvalidTable(f"The model uses the column {quoted(name)}, which the new sales lack. {hint}")


def _meaning(new: Table, feature: Feature, reading: TableOptions) -> Floats:
    if new.find(feature.name) is None:
        return np.full(len(new), np.nan)
    stated = reading.model_dump(include={"decimal_mark", "date_order"}, exclude_none=True)
    return read_numbers(new, feature.name, feature.spelled(**stated))[0]


def _stacked(kept: Table, new: Table) -> pl.DataFrame:
    above, below = kept.frame, new.frame.rename({name: kept.find(name) or name for name in new.names})
    below = below.drop(name for name in below.columns if below[name].null_count() == len(below))
    unlike = [
        name
        for name, kind in above.schema.items()
        if name in below and kind != below[name].dtype and not (kind.is_numeric() and below[name].dtype.is_numeric())
    ]
    return pl.concat([frame.cast(dict.fromkeys(unlike, pl.String)) for frame in (above, below)], how="diagonal_relaxed")


def _reads_as(table: Table, feature: Feature, meant: Floats, conventions: Conventions) -> bool:
    with suppress(InvalidTable):
        read = parse_numbers(table, feature.name, typed_as(table, feature.name, feature.type, conventions))[0]
        return bool(((read == meant) | np.isnan(meant)).all())
    return False


def _respelled(cells: pl.Series, feature: Feature, meant: Floats) -> pl.Series:
    """In a form that reads only one way. The decimal mark and the unit stay the model's, which requests may use."""
    values = pl.Series(cells.name, meant, nan_to_null=True)
    if feature.type == "date":
        text = values.cast(pl.Int32).cast(pl.Date).cast(pl.String)
    else:
        # With three decimals, 1.234 could be thousands.
        text = values.cast(pl.String).str.strip_suffix(".0").str.replace(r"(\.\d{3})$", "${1}0")
        unit = feature.spelling.unit
        text = text.str.replace(".", feature.spelling.decimal_mark, literal=True) + (f" {unit}" if unit else "")
    return text.zip_with(text.is_not_null(), cells.cast(pl.String))
