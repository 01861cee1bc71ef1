"""Warnings that come of working out the unknown: what would help most to learn, and what contradicts itself."""

from functools import lru_cache

import numpy as np

from ..data.features import Schema
from ..errors import quoted
from ..frozen import Floats, Integers, Mask
from ..results import Notice
from .completion import Completer
from .patterns import Pattern, alike_columns
from .warnings import Flag

_MOST_NAMED = 3
# The partial correlation from which one trait is a reason to doubt another.
_CLOSE_TIE = 0.3


class Unknowns:
    def __init__(self, schema: Schema, completer: Completer) -> None:
        self._schema, self._completer, self._features = schema, completer, schema.numeric + schema.categorical
        self._notice = lru_cache(256)(self._left_out_notice)

    def left_out(self, left_out: Mask, unknown: Mask, most_useful: dict[bytes, tuple[int, ...]]) -> list[Flag]:
        rows, count = np.arange(left_out.shape[1]), len(left_out)
        return [
            (notice.copy(), rows[some])
            for key, some in alike_columns(np.concatenate([left_out, unknown]))
            if (notice := self._notice(key[:count], most_useful[key[count:]]))
        ]

    def contradictions(self, strains: Floats, unknown: Mask, ordinary: Mask) -> list[Flag]:
        """Among the rows whose values are each `ordinary`."""
        strains, by_fields = np.abs(strains), dict[tuple[str, ...], list[int]]()
        for row in np.flatnonzero((strains.max(axis=0) > 1) & ordinary).tolist():
            pattern = self._completer.pattern(unknown[:, row].tobytes())
            fields = self._at_odds(pattern, int(strains[:, row].argmax()), np.flatnonzero(strains[:, row] > 1))
            by_fields.setdefault(fields, []).append(row)
        return [(_contradiction(fields), np.array(rows)) for fields, rows in by_fields.items() if len(fields) > 1]

    def _at_odds(self, pattern: Pattern, worst: int, strained: Integers) -> tuple[str, ...]:
        """The strained traits' features, and whatever most made the worst of them unlikely."""
        completer, anchor = self._completer, pattern.anchor
        checked, tests = completer.completion.checked, pattern.tests
        # Each trait's squared partial correlation with the worst. An unknown one has none.
        with np.errstate(invalid="ignore"):
            ties = np.nan_to_num(tests[worst] * tests[:, worst] / tests.diagonal()) / tests[worst, worst]
        ties[worst] = 0
        is_placed = anchor.slot is not None and np.ptp(anchor.checks[1, worst]) > 0
        others = [ties.argmax()] * bool(ties.max() > _CLOSE_TIE**2 or (not is_placed and ties.max() > 0))
        slots = set(completer.needs[checked[[*strained, *others]]].nonzero()[1].tolist())
        if slots & (place := set(self._schema.location_slots or ())):
            slots |= place
        if anchor.slot is not None and (is_placed or not others):
            slots.add(anchor.slot)
        return tuple(self._features[slot].name for slot in sorted(slots))

    def _left_out_notice(self, left_out: bytes, order: tuple[int, ...]) -> Notice | None:
        fields = [
            self._features[slot].name for slot in order if left_out[slot] and not self._features[slot].is_identifier
        ]
        if not fields:
            return None
        named = ", ".join(map(quoted, fields[:_MOST_NAMED]))
        message = (
            f"{named} was left out, so it is worked out from the rest, and the range is wider."
            if len(fields) == 1
            else f"{len(fields)} features were left out, so they are worked out from the rest, and the range is wider. "
            f"The most useful to add: {named}."
        )
        return Notice(code="unknown_features", message=message, fields=fields)


def _contradiction(fields: tuple[str, ...]) -> Notice:
    named = f"{', '.join(map(quoted, fields[:-1]))} and {quoted(fields[-1])}"
    message = f"The values of {named} hardly ever go together in the training sales. Check them."
    return Notice(code="unusual_combination", message=message, fields=list(fields))
