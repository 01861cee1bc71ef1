"""The price index of the market, and how far each area moved."""

from dataclasses import dataclass
from typing import Any

from ..data.features import Feature
from ..model.model import Model
from ..pricing.topics import PLACE

_COMMONEST = 100
_SHOWN_AT_EACH_END = 5


@dataclass(frozen=True)
class Areas:
    feature: Feature
    changes: dict[str, list[float]]  # from the first period to the last, with a 90% band; the largest rise first


def has_index(model: Model) -> bool:
    return hasattr(model, "index") and model.schema.sale_date is not None


def market(model: Model) -> Any:
    index = model.index() if has_index(model) else None  # type: ignore[attr-defined]
    return index if index and len(index["periods"]) > 1 else None


def areas(model: Model) -> Areas | None:
    """By the most important category that says where or, if none is known to, by the most important of all."""
    categories = [model.schema.categorical[slot] for slot in model.figures.tallies.code_slots]
    if not categories:
        return None
    feature = max(categories, key=lambda each: model.groups.get(each.name) == PLACE)
    groups = model.index(by=feature.name)["groups"]  # type: ignore[attr-defined]
    changes = [
        (level, [100 / groups[level][key][0] - 1 for key in ("index", "high", "low")])
        for level in feature.levels[:_COMMONEST]
        if level in groups
    ]
    changes.sort(key=lambda named: -named[1][0])
    return Areas(feature, dict(changes[:_SHOWN_AT_EACH_END] + changes[-_SHOWN_AT_EACH_END:]))
