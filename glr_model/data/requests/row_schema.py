"""The JSON Schema of a row to predict, and an example of one."""

from typing import Any

from ..features import Feature, Schema
from .fields import bounds

_MOST_LEVELS_LISTED = 500


def example_row(schema: Schema) -> dict[str, Any]:
    """A typical house: medians and commonest levels."""
    return {feature.name: _typical(feature) for feature in schema.features}


def row_schema(schema: Schema, refuse_negatives: bool) -> dict[str, Any]:
    """A row in its plain spelling. It gives no range, whose ends would be single sales."""
    return {
        "title": "Row",
        "type": "object",
        "properties": {feature.name: _describe(feature, refuse_negatives) for feature in schema.features},
        "required": [feature.name for feature in schema.features if feature.name != schema.sale_date],
        "examples": [example_row(schema)],
    }


def _typical(feature: Feature) -> Any:
    if not feature.is_categorical:
        return feature.plain(float(f"{feature.median:.12g}"))
    return feature.levels[0] if feature.levels and feature.blank_level != 0 else None


def _describe(feature: Feature, refuse_negatives: bool) -> dict[str, Any]:
    described = {"title": feature.name, "x-type": feature.type, "examples": [_typical(feature)]}
    if feature.is_categorical:
        # Not an enum: a new level gets an estimate too.
        levels = [label for code, label in enumerate(feature.levels) if code != feature.blank_level]
        kinds = ["string", "number", "null"] + (["boolean"] if feature.type == "category" else [])
        return described | {"type": kinds, "x-levels": levels[:_MOST_LEVELS_LISTED]}
    if feature.type == "date":
        return described | {"type": ["string", "null"], "format": "date"}
    least = {"minimum": 0} if bounds(feature, refuse_negatives)[0] == 0 else {}
    return described | {"type": ["number", "null"]} | least
