"""Telling which numbers are coordinates, by name and range."""

from collections.abc import Container, Sequence

import numpy as np

from ...frozen import Floats
from ..features import Feature
from ..files.table import Table
from ..register.rows import Usable
from ..values.columns import parse_numbers
from . import names
from .unknowns import in_degrees


def with_coordinates(
    table: Table, features: Sequence[Feature], fixed: Container[str], usable: Usable, *, forgiving: bool
) -> list[Feature]:
    """Retypes at most one pair of plain numbers. Those in `fixed` have the type that the user gave."""
    found: dict[str, Feature] = {feature.type: feature for feature in features if feature.name in fixed}
    for feature in features:
        axis = names.axis(feature.name)
        is_free = feature.type == "number" and feature.name not in fixed
        if axis and is_free and fits_axis(table, feature, axis, usable, forgiving=forgiving):
            found.setdefault(axis, feature)

    pair: dict[str, Feature] = {}
    if "latitude" in found and "longitude" in found:
        pair = {axis: found[axis] for axis in ("longitude", "latitude")}
    elif "x" in found and "y" in found:
        x, y = found["x"], found["y"]
        eastings, northings = (values[values != 0] for values in (_known(table, x, usable), _known(table, y, usable)))
        if x.type != "number" or y.type != "number" or (_is_projected(x, eastings) and _is_projected(y, northings)):
            pair = {"x": x, "y": y}
        elif _is_one_region(eastings, "longitude") and _is_one_region(northings, "latitude"):
            pair = {"longitude": x, "latitude": y}
    retyped = {feature.name: feature.model_copy(update={"type": kind}) for kind, feature in pair.items()}
    return [retyped.get(feature.name, feature) for feature in features]


def fits_axis(table: Table, feature: Feature, axis: str, usable: Usable, *, forgiving: bool) -> bool:
    """Whether the values are within the axis's range, but for a few slips if `forgiving`."""
    inside = in_degrees(_known(table, feature, usable), axis)
    return bool(inside.mean() >= (0.8 if forgiving else 1))


def _known(table: Table, feature: Feature, usable: Usable) -> Floats:
    values = parse_numbers(table, feature.name, feature)[0][usable.rows]
    return values[~np.isnan(values)]


def _is_projected(feature: Feature, values: Floats) -> bool:
    """Metres or feet on a map grid, unless the name already says that it is a coordinate."""
    return len(feature.name) > 2 or (len(values) > 0 and abs(float(np.median(values))) >= 10_000)


def _is_one_region(values: Floats, axis: str) -> bool:
    """Mapping software exports degrees as X and Y: a narrow band of fine-grained values, far from zero."""
    if not len(values):
        return False
    ends = np.quantile(values, [0.05, 0.95], method="nearest")
    is_fine = (ends.round(3) != ends).any()
    return bool(in_degrees(ends, axis).all() and is_fine and np.ptp(ends) < min(5, abs(ends.mean()) / 10))
