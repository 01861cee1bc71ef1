"""Telling which numbers are coordinates, by name and range."""

from collections.abc import Container, Sequence

from ..features import Feature, FeatureType
from . import names


def with_coordinates(features: Sequence[Feature], fixed: Container[str]) -> list[Feature]:
    """Retypes at most one pair of plain numbers. Those in `fixed` have the type that the user gave."""
    found: dict[str, Feature] = {feature.type: feature for feature in features if feature.name in fixed}
    for feature in features:
        axis = names.axis(feature.name)
        if axis and feature.type == "number" and feature.name not in fixed and _in_range(feature, axis):
            found.setdefault(axis, feature)

    types: dict[str, FeatureType] = {}
    if "latitude" in found and "longitude" in found:
        types = {found["latitude"].name: "latitude", found["longitude"].name: "longitude"}
    elif "x" in found and "y" in found:
        x, y = found["x"], found["y"]
        if x.type != "number" or y.type != "number" or (_is_projected(x) and _is_projected(y)):
            types = {x.name: "x", y.name: "y"}
        elif _is_one_region(x, "longitude") and _is_one_region(y, "latitude"):
            types = {x.name: "longitude", y.name: "latitude"}
    return [
        feature.model_copy(update={"type": types[feature.name]}) if feature.name in types else feature
        for feature in features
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
