"""From a category's value to its code. Training, tables and requests all come through here."""

from typing import Any

from ..features import Feature
from ..sales import MISSING, UNSEEN
from .cells import level_key


class Levels:
    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._by_label = {label: code for code, label in enumerate(feature.levels)}
        self._by_key = {level_key(label, feature): code for label, code in self._by_label.items()}
        self._by_key[None] = MISSING if feature.blank_level is None else feature.blank_level

    def code(self, value: Any) -> int:
        """A level's index, UNSEEN or MISSING. Raises ValueError for what cannot be a level."""
        if value in self._by_label:
            return self._by_label[value]
        return self._by_key.get(level_key(value, self._feature), UNSEEN)
