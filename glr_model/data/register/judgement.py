"""Which priced rows are not market sales of one dwelling. A fit learns the rules, and an evaluation keeps to them."""

from collections.abc import Iterable

import numpy as np

from ...errors import quoted
from ...frozen import Floats, Mask
from ..features import Feature, SaleRules, Schema
from ..files.table import Table
from ..sales import Sales, SetAside
from ..values.columns import read_codes
from .deeds import priced_in_bulk, recorded_again, rows_of_deeds
from .links import Links
from .market import find_placeholder_prices, find_year_built, plots
from .marks import find_marks
from .rough import by_estimates, by_rough_fit
from .rows import Usable

# A target with fewer different values is a count or a grade, of which no value is suspicious.
_FEWEST_PRICES = 15
RECORDED_AGAIN = "The same sale is recorded in another row."


def learn_rules(table: Table, schema: Schema, sales: Sales, usable: Usable, flags: Iterable[Feature]) -> SaleRules:
    """The schema's rules, with what the prices show. `flags` are the columns that might mark sales."""
    rules = schema.rules.model_copy(update={"judges": True})
    if schema.target.low <= 0 or len(np.unique(sales.target)) < _FEWEST_PRICES:
        return rules
    yardstick = by_rough_fit(schema, sales)
    marks = find_marks(table, flags, sales, usable, yardstick)
    trusted = np.ones(len(sales), dtype=bool)
    for mark in marks:
        trusted &= ~_marked(table, mark, sales)
    if not trusted.any():
        return rules
    prices = find_placeholder_prices(Links(table, schema, sales), sales, trusted, yardstick)
    year_built = find_year_built(schema, sales, trusted & ~np.isin(sales.target, prices), yardstick)
    update = {"judges_prices": True, "marks": marks, "placeholder_prices": prices, "year_built": year_built}
    return rules.model_copy(update=update)


def not_sales(table: Table, schema: Schema, sales: Sales, estimates: Floats | None = None) -> list[SetAside]:
    """The rows among `sales` that the schema's rules set aside, each under one reason, by their `Sales.row`.

    Some rules ask whether a price is far from the house's worth. That is its estimate, or else a rough fit's.
    """
    rules, kept, found = schema.rules, np.ones(len(sales), dtype=bool), []
    if not rules.judges or not len(sales):
        return []

    def set_aside(rows: Mask, code: str, reason: str) -> None:
        if (rows := rows & kept).any():
            found.append(SetAside(code, reason, sales.row[rows]))
            kept[rows] = False

    links, target = Links(table, schema, sales), quoted(schema.target.name)
    yardstick = by_rough_fit(schema, sales) if estimates is None else by_estimates(sales, estimates)
    for mark in rules.marks:
        levels = " or ".join(map(quoted, mark.levels))
        reason = f"{quoted(mark.name)} is {levels}, and the prices of such rows show that they are not market sales."
        set_aside(_marked(table, mark, sales), "not_arms_length", reason)
    for price in rules.placeholder_prices:
        reason = f"{target} is {price:,.10g}, which many rows have whatever the house, so it is not the house's own."
        set_aside(sales.target == price, "placeholder_price", reason)

    # Weights already say how often each row counts.
    copies = recorded_again(links, sales) & (sales.weight == 1).all()
    annexes, repeats, several = rows_of_deeds(schema, links, sales, kept & ~copies)
    set_aside(
        annexes, "part_of_sale", "It is a lesser part of a sale, such as a cellar. The dwelling's row stands for it."
    )
    judges_prices = rules.judges_prices and sales.target.min() > 0
    if judges_prices and links.is_dated:
        in_bulk = priced_in_bulk(links, kept & ~(copies | repeats | several), annexes, yardstick)
        several = several | np.isin(links.bundles, links.bundles[in_bulk])
    set_aside(several, "several_dwellings", "The price is that of a deed for several dwellings.")
    if judges_prices:
        reason = f"{quoted(rules.year_built)} is after the sale, and the price is that of the plot."
        set_aside(plots(schema, sales, kept, yardstick), "built_after_sale", reason)
    set_aside(copies | repeats, "duplicate", RECORDED_AGAIN)
    return found


def _marked(table: Table, mark: Feature, sales: Sales) -> Mask:
    if table.find(mark.name) is None:
        return np.zeros(len(sales), dtype=bool)
    return read_codes(table, mark.name, mark)[0][sales.row] >= 0
