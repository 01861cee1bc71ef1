"""How a column wrote its values: decided once from all its cells, and stored in the model."""

from typing import Literal

from ...frozen import Frozen

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]


class Spelling(Frozen):
    decimal_mark: DecimalMark = "."
    # What followed the numbers, such as "sqft".
    unit: str | None = None
    # Numbers or days that count as unknown: placeholders such as −999, and what cannot be true.
    unknowns: tuple[float, ...] = ()
    # How the cells that could not be read in training began. They are unknown, where other such cells are errors.
    strays: tuple[str, ...] = ()
    date_order: DateOrder | None = None
    # 2024.05 is May, and not a twentieth of the way through the year.
    dotted_months: bool = False
    # Only in a column of yes and no are "N", "no", false and 0 one level: elsewhere "N" may be north.
    yes_no: bool = False
