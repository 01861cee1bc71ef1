"""The parts' surveys, added up in order."""

import numpy as np

from ...errors import quoted
from ...frozen import Integers, Mask
from ...results import MOST_ROWS_LISTED, Excluded, Notice
from ..features import Feature, Schema
from ..register.bad_cells import FAULTS, MOST_STRAYS_KEPT
from ..register.judgement import RECORDED_AGAIN
from ..sales import SetAside
from ..values.cells import level_key
from .survey import Survey

# Sales are remembered in two batches of up to this many, so that memory stays bounded. Overlapping exports are
# neighbours in the order of their names.
_REMEMBERED = 2_000_000


class Totals:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._features = {feature.name: feature for feature in (*schema.features, schema.target)}
        self._levels = {
            feature.name: {level_key(label, feature) for label in feature.levels} | {None}
            for feature in schema.categorical
        }
        self._excluded: dict[str, Excluded] = {}
        self._bad_cells: dict[tuple[str, str], Notice] = {}
        self._older = self._recent = np.zeros(0, dtype=np.int64)

    def add(self, survey: Survey, start: int) -> Integers:
        """The part's rows that are fitted. `start` is the number of its first row in the whole table."""
        for feature in survey.features:
            self._features[feature.name] = self._widened(self._features[feature.name], feature)
        again = np.zeros(len(survey.rows), dtype=bool) if survey.keys is None else self._seen_before(survey.keys)
        copies = SetAside("duplicate", RECORDED_AGAIN, survey.rows[again])
        for some in [*survey.excluded, *[copies.listed()] * bool(again.any())]:
            _add(self._excluded.setdefault(some["reason"], some | {"count": 0, "rows": []}), some, start)
        for notice in survey.bad_cells:
            key = notice["code"], notice["field"]
            _add(self._bad_cells.setdefault(key, notice | {"count": 0, "rows": []}), notice, start)
        return survey.rows[~again]

    @property
    def schema(self) -> Schema:
        *features, target = self._features.values()
        return self._schema.with_features(features, target)

    @property
    def excluded(self) -> list[Excluded]:
        return list(self._excluded.values())

    @property
    def bad_cells(self) -> list[Notice]:
        for (code, name), notice in self._bad_cells.items():
            notice["message"] = (
                f"{notice['count']:,} of the cells in {quoted(name)} {FAULTS[code]}, and count as unknown. "
                f"The first is in row {notice['rows'][0]}."
            )
        return list(self._bad_cells.values())

    def _widened(self, feature: Feature, part: Feature) -> Feature:
        if feature.is_categorical:
            keys = self._levels[feature.name]
            new = {key: label for label in part.levels if (key := level_key(label, feature)) not in keys}
            keys.update(new)
            # New levels go last, so that the sample's codes stay right.
            return feature.model_copy(update={"levels": (*feature.levels, *new.values())})
        ends = min(feature.low, part.low), max(feature.high, part.high)
        body = min(feature.usual[0], part.usual[0]), max(feature.usual[1], part.usual[1])
        unknowns = sorted({*feature.spelling.unknowns, *part.spelling.unknowns})
        strays = sorted({*feature.spelling.strays, *part.spelling.strays})[:MOST_STRAYS_KEPT]
        feature = feature.spelled(unknowns=tuple(unknowns), strays=tuple(strays))
        return feature.model_copy(update={"low": ends[0], "high": ends[1], "body": None if body == ends else body})

    def _seen_before(self, keys: Integers) -> Mask:
        seen = _among(keys, self._recent) | _among(keys, self._older)
        if len(self._recent) > _REMEMBERED:
            self._older, self._recent = self._recent, self._recent[:0]
        new = np.sort(keys[~seen])
        self._recent = np.insert(self._recent, self._recent.searchsorted(new), new)
        return seen


def _among(keys: Integers, ordered: Integers) -> Mask:
    return ordered.searchsorted(keys, "right") > ordered.searchsorted(keys)


def _add(total: Excluded | Notice, some: Excluded | Notice, start: int) -> None:
    total["count"] += some["count"]
    total["rows"] = sorted([*total["rows"], *(start + row for row in some["rows"])])[:MOST_ROWS_LISTED]
