"""From a category's value to its code. Training, tables and requests all come through here.

A level that ends in an ellipsis is a *prefix*: it stands for any value that starts so, and is no other level.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from ...frozen import Integers
from ..features import Feature
from ..sales import MISSING, UNSEEN
from .cells import level_key, stray_key

ELLIPSIS = "…"


class Levels:
    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._by_label = {label: code for code, label in enumerate(feature.levels)}
        whole = feature.levels[: len(feature.levels) - feature.prefixes]
        self._by_key = {level_key(label, feature): code for code, label in enumerate(whole)}
        self._by_key[None] = MISSING if feature.blank_level is None else feature.blank_level
        self.prefix_lengths = sorted({len(label) - 1 for label in feature.levels[len(whole) :]})

    def code(self, value: Any) -> int:
        """A level's index, UNSEEN or MISSING. Raises ValueError for what cannot be a level."""
        if value in self._by_label:
            return self._by_label[value]
        try:
            has_no_whole_levels = self._feature.is_identifier and isinstance(value, str) and value.strip()
            code = UNSEEN if has_no_whole_levels else self._by_key.get(level_key(value, self._feature), UNSEEN)
        except ValueError:
            if stray_key(value) in self._feature.spelling.strays:
                return MISSING
            raise
        if code == UNSEEN and self.prefix_lengths:
            text = as_code(value, self._feature)
            for length in reversed(self.prefix_lengths):
                if (code := self.prefix(text, length)) != UNSEEN:
                    break
        return code

    def prefix(self, text: str, length: int) -> int:
        """The level of so many leading characters, or UNSEEN."""
        return self._by_label.get(text[:length] + ELLIPSIS, UNSEEN) if len(text) >= length else UNSEEN


def as_code(value: Any, feature: Feature) -> str:
    """The text whose prefixes count. A number gets back the leading zeros that a spreadsheet may have dropped."""
    # An identifier has a value for every row, so its spelling gets the least work that will do.
    plain = feature.is_identifier and isinstance(value, str)
    key = " ".join(value.casefold().split()).removesuffix(".0") if plain else level_key(value, feature) or ""
    return key.zfill(feature.code_width) if key.isdecimal() else key


@lru_cache(maxsize=256)
def groupings(feature: Feature) -> list[Integers]:
    """Each level's group or −1: by each length of prefix, and then by itself."""
    levels, texts, whole = Levels(feature), _texts(feature), len(feature.levels) - feature.prefixes
    found = [np.array([levels.prefix(text, length) for text in texts]) for length in levels.prefix_lengths]
    found = [np.where(codes < 0, -1, codes - codes[codes >= 0].min()) for codes in found]
    return found + [np.where(np.arange(len(texts)) < whole, np.arange(len(texts)), -1)] * bool(whole)


def alphabetical_ranks(feature: Feature) -> Integers:
    return np.argsort(np.argsort(_texts(feature), kind="stable"))


def _texts(feature: Feature) -> list[str]:
    whole = len(feature.levels) - feature.prefixes
    return [as_code(label, feature) if code < whole else label[:-1] for code, label in enumerate(feature.levels)]
