"""The price index of the market, and how far each area moved."""

from dataclasses import dataclass

from ..data.features import Feature
from ..model.model import Model
from ..pricing.topics import PLACE
from ..results import IndexReply

_COMMONEST = 100
_SHOWN_AT_EACH_END = 5


@dataclass(frozen=True)
class Areas:
    feature: Feature
    changes: dict[str, list[float]]  # from the first period to the last, with a 90% band; the largest rise first


def market(model: Model) -> IndexReply | None:
    return model.index() if model.price_index and len(model.price_index.periods) > 1 else None


def indexed_categories(model: Model) -> list[Feature]:
    """Those that have a local index: the ones that say where first, and then by importance."""
    local = model.price_index.local if model.price_index else ()
    return sorted(
        (model.schema.categorical[each.slot] for each in local),
        key=lambda each: (model.groups.get(each.name) != PLACE, -model.attribution.importance.get(each.name, 0.0)),
    )


def areas(model: Model) -> Areas | None:
    if not (categories := indexed_categories(model)):
        return None
    feature = categories[0]
    groups = model.index(by=feature.name)["groups"]
    changes = [
        (level, [100 / values[0] - 1 for values in (series["index"], series["high"], series["low"])])
        for level in feature.levels[:_COMMONEST]
        if (series := groups.get(level))
    ]
    changes.sort(key=lambda named: -named[1][0])
    return Areas(feature, dict(changes[:_SHOWN_AT_EACH_END] + changes[-_SHOWN_AT_EACH_END:]))
