"""The JSON Schema of a row to predict, and an example of one."""

from collections.abc import Mapping
from typing import Any

from ..features import Feature, Schema
from .fields import bounds
from .rules import EARLIER_DATE, EARLIER_PRICE, Rules

_MOST_LEVELS_LISTED = 500


def example_row(schema: Schema) -> dict[str, Any]:
    """A typical house: medians and commonest levels."""
    return {feature.name: _typical(feature) for feature in schema.features}


def row_schema(rules: Rules, importance: Mapping[str, float]) -> dict[str, Any]:
    """A row in its plain spelling. It gives no range, whose ends would be single sales."""
    schema, complete = rules.schema, example_row(rules.schema)
    properties = {feature.name: _describe(feature, rules.refuses_negatives) for feature in schema.features}
    row = {"title": "Row", "type": "object", "properties": properties}
    if not rules.infers_unknowns:
        return row | {"required": rules.expected, "examples": [complete]}
    if rules.earlier_sale:
        about = "Of this house's earlier sale, if it had one."
        properties[EARLIER_PRICE] = {"description": about, "type": ["number", "null"], "minimum": 0}
        properties[EARLIER_DATE] = {"description": about, "type": ["string", "null"], "format": "date"}
    short = {name: complete[name] for name in _few_facts(rules, importance)}
    description = "Give any of the features. One that is left out is unknown."
    examples = [short, complete] if short else [complete]
    return row | {"description": description, "required": [], "minProperties": 1, "examples": examples}


def _few_facts(rules: Rules, importance: Mapping[str, float]) -> list[str]:
    """What a visitor would know: a zip or else the category that matters most, and the number that does."""
    expected = set(rules.expected)
    features = [each for each in rules.schema.features if each.name in expected and _typical(each) is not None]
    features.sort(key=lambda each: (each.type != "zip", -importance.get(each.name, 0.0)))
    # A count or a grade is seldom as well known as a size, which runs to larger numbers.
    numbers = sorted((each for each in features if each.type == "number"), key=lambda each: each.high < 20)
    return [each.name for each in [each for each in features if each.is_categorical][:1] + numbers[:1]]


def _typical(feature: Feature) -> Any:
    if not feature.is_categorical:
        return feature.plain(float(f"{feature.median:.12g}"))
    return feature.levels[0] if feature.levels and feature.blank_level != 0 and not feature.is_identifier else None


def _describe(feature: Feature, refuse_negatives: bool) -> dict[str, Any]:
    described = {"title": feature.name, "x-type": feature.type, "examples": [_typical(feature)]}
    if feature.is_categorical:
        # Not an enum: a new level gets an estimate too.
        whole = feature.levels[: len(feature.levels) - feature.prefixes]
        levels = [label for code, label in enumerate(whole) if code != feature.blank_level]
        kinds = ["string", "number", "null"] + (["boolean"] if feature.type == "category" else [])
        return described | {"type": kinds, "x-levels": levels[:_MOST_LEVELS_LISTED]}
    if feature.type == "date":
        return described | {"type": ["string", "null"], "format": "date"}
    least = {"minimum": 0} if bounds(feature, refuse_negatives)[0] == 0 else {}
    return described | {"type": ["number", "null"]} | least
