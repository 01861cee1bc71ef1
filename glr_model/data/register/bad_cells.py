"""Making bad cells unknown, now and whenever they are read again, and saying so."""

import numpy as np

from ...errors import quoted
from ...frozen import Floats, Integers
from ...results import MOST_ROWS_LISTED, Notice
from ..features import Feature, Schema
from ..files.table import Table
from ..inference.unknowns import impossible_values, placeholders
from ..sales import Sales
from ..values.cells import level_key, stray_key
from ..values.columns import parse_numbers, read_distinct

MOST_STRAYS_KEPT = 10_000
# By the warning's code.
FAULTS = {
    "impossible_values": "cannot be true",
    "placeholder_values": "hold a placeholder",
    "unreadable_values": "could not be read",
}


def untrue_cells(schema: Schema, sales: Sales, *, with_placeholders: bool) -> tuple[list[Feature], list[Notice]]:
    """The features that have such cells, each now spelled so as to read them as unknown."""
    kinds: list[tuple[str, dict[str, Floats]]] = [
        ("impossible_values", impossible_values(schema, sales)),
        ("placeholder_values", placeholders(schema, sales) if with_placeholders else {}),
    ]
    features, notices = [], []
    for feature, values in zip(schema.numeric, sales.inputs.numbers, strict=True):
        for code, found in kinds:
            if feature.name in found:
                at = np.flatnonzero(np.isin(values, found[feature.name]))
                notices.append(_notice(code, feature, sales.row[at], f"it is {feature.show(values[at[0]])}."))
                features.append(feature.spelled(unknowns=tuple(found[feature.name].tolist())))
    return features, notices


def without_null_island(schema: Schema) -> Schema:
    """A geocoder that finds nothing gives 0, 0. Far from the sales, that is unknown though no training row had it."""
    return schema.with_features(
        feature.spelled(unknowns=tuple(sorted({*feature.spelling.unknowns, 0.0})))
        if feature in [schema.numeric[slot] for slot in schema.location_slots or ()]
        and max(feature.low, -feature.high) > (feature.high - feature.low) / 4
        else feature
        for feature in schema.features
    )


def stray_cells(table: Table, feature: Feature, fitted: Integers) -> tuple[Feature, list[Notice]]:
    """The same for cells that cannot be read at all. `fitted` are the rows that are warned of."""
    if feature.is_categorical:
        # Any text is a level.
        cells = table[feature.name].distinct
        problems = read_distinct(cells, lambda value: isinstance(value, str) or level_key(value, feature), None)[1]
    else:
        problems = parse_numbers(table, feature.name, feature)[1]
    if not problems:
        return feature, []
    distinct = table[feature.name].distinct
    keys = {stray_key(distinct.values[code]) for code in np.unique(distinct.codes[list(problems)]).tolist()}
    feature = feature.spelled(strays=tuple(sorted(keys)[:MOST_STRAYS_KEPT]))
    rows = np.intersect1d(list(problems), fitted)
    if not len(rows):
        return feature, []
    return feature, [_notice("unreadable_values", feature, rows, problems[rows[0]])]


def _notice(code: str, feature: Feature, rows: Integers, first: str) -> Notice:
    message = (
        f"{len(rows):,} of the cells in {quoted(feature.name)} {FAULTS[code]}, and count as unknown. "
        f"The first is in row {rows[0]}: {first}"
    )
    return Notice(
        code=code, message=message, field=feature.name, count=len(rows), rows=rows[:MOST_ROWS_LISTED].tolist()
    )
