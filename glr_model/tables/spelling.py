"""How a column wrote its values: decided once from all its cells, and stored in the model."""

from typing import Literal

from ..frozen import Frozen


class Spelling(Frozen):
    decimal_mark: Literal[".", ","] = "."
    date_order: Literal["dmy", "mdy"] | None = None
