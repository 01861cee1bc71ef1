"""What a model knows of the columns that it was fitted on."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from ..frozen import Frozen, Integers
from ..options import FeatureType
from .values.spelling import Spelling


def name_key(name: str) -> str:
    """Column names match ignoring case, and spaces around or doubled within them."""
    return " ".join(name.split()).casefold()


def name_ranks(features: "Sequence[Feature]") -> Integers:
    """Each one's place in the alphabet: for whatever needs an order, and must not take that of a file's columns."""
    return np.argsort(np.argsort([name_key(feature.name) for feature in features]))


class Feature(Frozen):
    name: str
    type: FeatureType
    spelling: Spelling = Spelling()

    # Numbers, coordinates and dates (as days since 1970-01-01), over the known training values.
    low: float = 0.0
    high: float = 0.0
    median: float = 0.0
    # `low` and `high` without the extremes that stand far apart from the rest, if any do.
    body: tuple[float, float] | None = None
    # Whether blanks were common in training, so that a blank means what they meant.
    often_blank: bool = False

    # Categories and zips: the labels of codes 0, 1, …, commonest first; among ties, that with the dearest sale.
    levels: tuple[str, ...] = ()
    # The code that a blank stands for, where blanks were common enough in training to be a level.
    blank_level: int | None = None
    # How many of the levels, at the end, are prefixes of codes; and the width of a code that is all digits.
    prefixes: int = 0
    code_width: int = 0
    # An identifier is no feature to its users, and may always be left out. Its only levels are prefixes.
    is_identifier: bool = False

    @property
    def is_categorical(self) -> bool:
        return self.type in ("category", "zip")

    @property
    def usual(self) -> tuple[float, float]:
        return self.body or (self.low, self.high)

    def spelled(self, **changes: object) -> "Feature":
        return self.model_copy(update={"spelling": self.spelling.model_copy(update=changes)})

    def plain(self, number: float) -> float | str | None:
        """One of this feature's numbers as a request would give it."""
        if math.isnan(number):
            return None
        if self.type == "date":
            return str(np.datetime64(round(number), "D"))
        return int(number) if number.is_integer() and abs(number) < 2**53 else number

    def show(self, number: float) -> str:
        """One of this feature's numbers, in a message."""
        return str(self.plain(number)) if self.type == "date" else f"{number:.10g}"


class SaleRules(Frozen):
    """What was found of how a table records its sales. Another table of the same kind is judged by it too."""

    # The column that identifies the property.
    group: str | None = None
    group_is_given: bool = False
    # Columns in which one label, at one price and about one time, is one deed.
    deeds: tuple[str, ...] = ()
    # The columns that tell of each house's earlier sale.
    earlier_price: Feature | None = None
    earlier_date: Feature | None = None

    # The rest is for `auto`: whether rows are set aside at all, and whether their prices are evidence.
    judges: bool = False
    judges_prices: bool = False
    # The numbers that tell a dwelling from a cellar, best first.
    sizes: tuple[str, ...] = ()
    # Categories that have only the levels which mark a sale as not at arm's length.
    marks: tuple[Feature, ...] = ()
    placeholder_prices: tuple[float, ...] = ()
    year_built: str | None = None


class Schema(Frozen):
    """A feature's *slot* is its index in `numeric` or `categorical`, and so its row of `Inputs`."""

    features: tuple[Feature, ...]
    target: Feature
    sale_date: str | None = None
    # Sales for less are left out of the fit and of evaluations.
    price_floor: float | None = None
    rules: SaleRules = SaleRules()

    def with_features(self, features: Iterable[Feature], target: Feature | None = None) -> "Schema":
        """Made anew, since a copy would keep the cached slots."""
        fields = {name: getattr(self, name) for name in Schema.model_fields}
        return Schema(**fields | {"features": tuple(features), "target": target or self.target})

    def ruled(self, rules: SaleRules) -> "Schema":
        return self.model_copy(update={"rules": rules})

    @cached_property
    def numeric(self) -> tuple[Feature, ...]:
        return tuple(feature for feature in self.features if not feature.is_categorical)

    @cached_property
    def categorical(self) -> tuple[Feature, ...]:
        return tuple(feature for feature in self.features if feature.is_categorical)

    @cached_property
    def sale_date_slot(self) -> int | None:
        names = [feature.name for feature in self.numeric]
        return None if self.sale_date is None else names.index(self.sale_date)

    @cached_property
    def location_slots(self) -> tuple[int, int] | None:
        """The slots of (longitude, latitude) or of (x, y), where the features hold a whole pair."""
        types = [feature.type for feature in self.numeric]
        if "longitude" in types and "latitude" in types:
            return types.index("longitude"), types.index("latitude")
        if "x" in types and "y" in types:
            return types.index("x"), types.index("y")
        return None
