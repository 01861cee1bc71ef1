"""The base of all fitted state: immutable, and made only of JSON values and arrays."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
    model_validator,
)

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]


def _look_up(value: Any, info: ValidationInfo) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        # One memory order, so that a loaded model sums in the same order as the fitted one.
        return np.ascontiguousarray(value)
    if isinstance(value, str) and info.context and value in info.context:
        return info.context[value]
    raise ValueError("an array is missing")


def _look_up_finite(value: Any, info: ValidationInfo) -> NDArray[Any]:
    array = _look_up(value, info)
    if info.context and not np.isfinite(array).all():
        raise ValueError("an array is not finite")
    return array


def _set_aside(array: NDArray[Any], info: SerializationInfo[dict[str, NDArray[Any]]]) -> str:
    # pydantic visits the members of a union more than once.
    name = next((name for name, kept in info.context.items() if kept is array), f"array_{len(info.context)}")
    info.context[name] = array
    return name


# In JSON an array is only a name; its values travel in the (de)serialisation context, a dict.
_BY_NAME = PlainSerializer(_set_aside, when_used="json")
Array = Annotated[NDArray[Any], PlainValidator(_look_up_finite), _BY_NAME]
ArrayWithGaps = Annotated[NDArray[Any], PlainValidator(_look_up), _BY_NAME]


@dataclass(frozen=True)
class Axes:
    """An array field's axes, by name or by size. Within one object, axes of the same name are equally long."""

    names: str
    indexing: str | None = None  # the axis of an earlier field, in which this one's values are positions

    def holds(self, array: NDArray[Any], sizes: dict[str, int]) -> bool:
        pairs = zip(self.names.split(), array.shape, strict=True)
        if any(size != (int(name) if name.isdigit() else sizes.setdefault(name, size)) for name, size in pairs):
            return False
        if self.indexing is None:
            return True
        return array.dtype.kind in "iu" and bool(((array >= 0) & (array < sizes[self.indexing])).all())


class Frozen(BaseModel):
    """Whatever derives from this can be stored in a model file. Derived tables are `cached_property`s."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def with_fields(self, **changes: Any) -> Self:
        """Unlike `model_copy`, this keeps none of the derived tables."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)

    @model_validator(mode="after")
    def _stored_arrays_suit_each_other(self, info: ValidationInfo) -> Self:
        sizes: dict[str, int] = {}
        for name, field in type(self).model_fields.items() if info.context else ():
            if not all(axes.holds(getattr(self, name), sizes) for axes in field.metadata if isinstance(axes, Axes)):
                raise ValueError(f"{name} has the wrong shape, or points outside its array")
        return self
