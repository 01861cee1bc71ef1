"""The pydantic types that a model's features generate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Annotated, Any, NotRequired

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    StrictStr,
    TypeAdapter,
    WithJsonSchema,
    with_config,
)
from typing_extensions import TypedDict

from ...limits import Limits
from ..features import Feature, Schema
from ..files.source import past_limit
from ..sales import MISSING, UNSEEN
from ..values import cells

# A number this many times the largest in training is a slip or another unit, not a house.
LARGEST_MULTIPLE = 1000
_MOST_SPELLINGS_REMEMBERED = 50_000
_MOST_LEVELS_LISTED = 500


@dataclass(frozen=True)
class Bounds:
    """The numbers that a feature takes at all, as against those that it only warns about."""

    least: float
    most: float

    @classmethod
    def of(cls, feature: Feature, refuse_negatives: bool) -> "Bounds":
        if feature.type == "date":
            return cls(-math.inf, math.inf)
        most = LARGEST_MULTIPLE * (max(abs(feature.low), abs(feature.high)) or 1.0)
        never_negative = refuse_negatives and feature.type == "number" and feature.low >= 0
        return cls(0.0 if never_negative else -most, most)

    def complaint(self, number: float) -> str:
        if abs(number) > self.most:
            return f"{number:.10g} is over {LARGEST_MULTIPLE:,} times the largest size in training. Check its unit."
        return f"{number:.10g} is negative, and no training value was. Correct it, or send null if unknown."


class _Spellings(dict[Any, float]):
    """What each text means. Looking one up is several times quicker than a call, which only new ones need."""

    def __init__(self, read: Callable[[Any], float]) -> None:
        self._read = read

    def __missing__(self, value: str | int | None) -> float:
        meaning = self._read(value)
        if len(self) < _MOST_SPELLINGS_REMEMBERED and len(str(value)) <= 40:
            self[value] = meaning
        return meaning


def columns_validator(schema: Schema, refuse_negatives: bool, limits: Limits) -> TypeAdapter[Any]:
    """Takes a list of values per feature, and gives numbers (NaN for unknown) and codes."""
    fields = {feature.name: _column(feature, refuse_negatives, limits) for feature in schema.features}
    return TypeAdapter(TypedDict("Columns", fields))  # type: ignore[operator]


def _column(feature: Feature, refuse_negatives: bool, limits: Limits) -> Any:
    """The usual form of a column is checked inside pydantic; any other's values go to `read`, which can say why not."""
    bounds = Bounds.of(feature, refuse_negatives)
    codes = {cells.level_key(label, feature): code for code, label in enumerate(feature.levels)}
    codes[None] = MISSING if feature.blank_level is None else feature.blank_level

    def read(value: Any) -> float:
        if isinstance(value, str) and len(value) > limits.max_cell_length:
            raise past_limit("A value is longer", "max_cell_length", limits)
        if isinstance(value, list | dict):
            raise ValueError("a list or an object is not a value. Give one number, text, or null.")
        if value != value or (isinstance(value, str) and value.strip().lower() == "nan"):
            raise ValueError("NaN is not a value. Send null for one that is unknown.")
        if feature.is_categorical:
            return codes.get(cells.level_key(value, feature), UNSEEN)
        number = (cells.day_number if feature.type == "date" else cells.number)(value, feature)
        if number < bounds.least or number > bounds.most:
            raise ValueError(bounds.complaint(number))
        return number

    anything: Any = Annotated[Any, AfterValidator(read)]
    usual: Any
    if feature.is_categorical or feature.type == "date":
        look_up = _Spellings(read).__getitem__
        plain = _first_of(_every(StrictStr), _every(_first_of(StrictInt, StrictStr, None)))
        usual = Annotated[plain, AfterValidator(lambda values: [*map(look_up, values)])]
    elif feature.spelling.zero_is_blank:
        return list[anything]
    else:
        number = Annotated[StrictFloat, Field(ge=bounds.least, le=bounds.most, allow_inf_nan=False)]
        usual, anything = _every(number), _first_of(number, anything)
    return _first_of(usual, list[anything])


def _every(kind: Any) -> Any:
    return Annotated[list[kind], Field(fail_fast=True)]


def _first_of(*kinds: Any) -> Any:
    return Annotated[reduce(or_, kinds), Field(union_mode="left_to_right")]


def example_row(schema: Schema) -> dict[str, Any]:
    """A typical house: medians and commonest levels."""
    return {feature.name: _typical(feature) for feature in schema.features}


def row_schema(schema: Schema, refuse_negatives: bool) -> dict[str, Any]:
    """JSON Schema of a row in its plain spelling. It gives no range, whose ends would be single sales."""
    fields: dict[str, Any] = {}
    for feature in schema.features:
        described = Annotated[Any, WithJsonSchema(_describe(feature, refuse_negatives))]
        fields[feature.name] = NotRequired[described] if feature.name == schema.sale_date else described
    config = ConfigDict(json_schema_extra={"examples": [example_row(schema)]})
    return TypeAdapter(with_config(config)(TypedDict("Row", fields))).json_schema()  # type: ignore[operator]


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
    least = {"minimum": 0} if Bounds.of(feature, refuse_negatives).least == 0 else {}
    return described | {"type": ["number", "null"]} | least
