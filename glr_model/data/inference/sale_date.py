"""Which of a table's dates is that of the sale."""

import numpy as np

from ..features import Feature
from ..files.table import Table
from ..register.rows import Usable
from ..values.columns import parse_numbers
from . import names


def find_sale_date(table: Table, features: list[Feature], target: str, usable: Usable) -> str | None:
    """Every sale has one, so it is among the fullest dates. Names choose among those, and then the values again."""
    dates = [
        feature
        for feature in features
        if feature.type == "date"
        and names.sale_date_rank(feature.name)
        and not names.earlier_sale(feature.name, target)
    ]
    if not dates:
        return None
    filled = {f.name: 1 - np.isnan(parse_numbers(table, f.name, f)[0][usable.rows]).mean() for f in dates}
    dates = [feature for feature in dates if filled[feature.name] >= max(filled.values()) / 2]
    shortest = min(feature.usual[1] - feature.usual[0] for feature in dates)

    def merit(feature: Feature) -> tuple[float, ...]:
        # Houses were built over far longer than they were sold, and a sale is registered after it is made.
        is_brief = feature.usual[1] - feature.usual[0] <= 3 * shortest
        return names.sale_date_rank(feature.name, target), round(filled[feature.name], 1), is_brief, -feature.median

    best = max(dates, key=merit)
    is_tied = sum(merit(feature) == merit(best) for feature in dates) > 1
    is_vague = names.sale_date_rank(best.name) == names.DateRank.OTHER and (is_tied or filled[best.name] < 0.5)
    return None if is_vague else best.name
