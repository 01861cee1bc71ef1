"""Telling which numbers are coordinates, by name and range."""

from collections.abc import Container, Sequence

import numpy as np

from ..features import Feature
from ..files.table import Table
from ..register.rows import Usable
from ..values.columns import parse_numbers
from . import names
from .learning import learn


def with_coordinates(table: Table, features: Sequence[Feature], fixed: Container[str], usable: Usable) -> list[Feature]:
    """Retypes at most one pair of plain numbers. Those in `fixed` have the type that the user gave."""
    found: dict[str, Feature] = {feature.type: feature for feature in features if feature.name in fixed}
    for feature in features:
        axis = names.axis(feature.name)
        if axis and feature.type == "number" and feature.name not in fixed and _in_range(feature, axis):
            found.setdefault(axis, feature)

    pair: dict[str, Feature] = {}
    if "latitude" in found and "longitude" in found:
        x, y = _without_origin(table, [found["longitude"], found["latitude"]], usable)
        pair = {"longitude": x, "latitude": y}
    elif "x" in found and "y" in found:
        x, y = _without_origin(table, [found["x"], found["y"]], usable)
        if x.type != "number" or y.type != "number" or (_is_projected(x) and _is_projected(y)):
            pair = {"x": x, "y": y}
        elif _is_one_region(x, "longitude") and _is_one_region(y, "latitude"):
            pair = {"longitude": x, "latitude": y}
    retyped = {feature.name: feature.model_copy(update={"type": kind}) for kind, feature in pair.items()}
    return [retyped.get(feature.name, feature) for feature in features]


def _without_origin(table: Table, pair: list[Feature], usable: Usable) -> list[Feature]:
    """The pair with zero read as a blank, if (0, 0) lies far from all the other places."""
    if not all(feature.low <= 0 <= feature.high for feature in pair):
        return pair
    sizes = np.abs([parse_numbers(table, feature.name, feature)[0][usable.rows] for feature in pair]).max(axis=0)
    others = sizes[sizes > 0]
    if not (sizes == 0).any() or len(others) < 5 or others.min() < others.max() / 4:
        return pair
    spellings = [feature.spelling.model_copy(update={"zero_is_blank": True}) for feature in pair]
    return [
        learn(table, feature.model_copy(update={"spelling": spelling}), usable) or feature
        for feature, spelling in zip(pair, spellings, strict=True)
    ]


def _in_range(feature: Feature, axis: str) -> bool:
    low, high = {"latitude": (-90, 90), "longitude": (-180, 360)}.get(axis, (-1e8, 1e8))
    return low <= feature.low and feature.high <= high


def _is_projected(feature: Feature) -> bool:
    """Metres or feet on a map grid, unless the name already says that it is a coordinate."""
    return len(feature.name) > 2 or abs(feature.median) >= 10_000


def _is_one_region(feature: Feature, axis: str) -> bool:
    """Mapping software exports degrees as X and Y: a narrow band of fine-grained values, far from zero."""
    span = feature.high - feature.low
    fine = round(feature.low, 3) != feature.low or round(feature.high, 3) != feature.high
    return _in_range(feature, axis) and fine and span < min(5, abs(feature.median) / 10)
