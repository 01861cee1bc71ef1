"""From a table and options to a `Training`: choose the columns, make bad cells unknown, then find the sales."""

from dataclasses import replace

import numpy as np

from ...errors import InvalidTable, quoted
from ...frozen import Floats
from ...limits import DEFAULT_LIMITS, Limits
from ...options import TableOptions
from ...results import Ignored, Notice
from ..features import Feature, SaleRules, Schema
from ..files.reading import read_table
from ..files.source import Source
from ..files.table import Table
from ..inference import names
from ..inference.choosing import Choice, choose_features, relearn
from ..inference.identifiers import find_identifiers
from ..inference.leaks import find_leaks
from ..inference.learning import with_range
from ..inference.roles import assign_roles, wanted_names
from ..inference.sale_date import find_sale_date
from ..inference.types import Unusable, typed_as
from ..sales import Labels, Sales, Training
from ..values.columns import parse_numbers
from ..values.conventions import Conventions
from .bad_cells import stray_cells, untrue_cells, without_null_island
from .floor import price_floor
from .judgement import learn_rules, not_sales
from .links import Links
from .rows import Usable, read_sales, usable_rows

_FEWEST_ROWS = 2
_IDENTIFIER = Unusable("It is an identifier: its values stand for a property or a deed.", is_label=True)
_EARLIER = Unusable("It tells of the house's earlier sale, which is always optional.")


def prepare(
    source: Source,
    options: TableOptions,
    limits: Limits = DEFAULT_LIMITS,
    *,
    truth: str | None = None,
    auto: bool = False,
) -> Training:
    """Without a target, which is how a table is inspected, the schema's is a placeholder and all are zero.

    Only for `auto` are rows with a price set aside, and placeholders unknown.
    """
    table = read_table(source, wanted=wanted_names(options, truth), options=options, limits=limits)
    if not len(table):
        raise InvalidTable(f"The table has no rows. A fit needs at least {_FEWEST_ROWS} sales.")
    draft = _Draft(table, options, truth, auto)
    if not options.keep_all:
        draft.forget_untrue_cells()
    if draft.target is not None:
        draft.leave_out_leaks()
        draft.find_identifiers()
        if draft.judges:
            draft.find_sales()
    return draft.training()


class _Draft:
    """What is known of a table so far. Each step narrows its features or its rows, and then settles the rest."""

    schema: Schema
    sales: Sales

    def __init__(self, table: Table, options: TableOptions, truth: str | None, auto: bool) -> None:
        self.table, self.judges = table, auto and not options.keep_all
        self.roles = roles = assign_roles(table, options, truth)
        self.conventions = Conventions(table, options)
        self.target, self.weight, self.truth = (
            None if name is None else typed_as(table, name, "number", self.conventions)
            for name in (roles.target, roles.weight, roles.truth)
        )
        self.usable = usable_rows(table, self.target, self.weight)
        self.floor = price_floor(self.target, self.usable.target) if self.judges and self.target else None
        if self.floor is not None and self.usable.target.min() < self.floor:
            self.usable = usable_rows(table, self.target, self.weight, self.floor)
        _check_enough(table, [feature for feature in (self.target, self.weight) if feature], self.usable)

        self.warnings: list[Notice] = []
        earlier = self._earlier_sale() if auto else {}
        self.rules = SaleRules(group=roles.group, group_is_given=roles.group is not None, **earlier)
        taken = {feature.name for feature in earlier.values()}
        self.roles = replace(
            roles,
            candidates=[name for name in roles.candidates if name not in taken],
            set_aside=roles.set_aside | dict.fromkeys(taken, _EARLIER.reason),
        )
        self.choice = choose_features(table, self.roles, self.conventions, self.usable, forgiving=not options.keep_all)
        self._settle()

    def forget_untrue_cells(self) -> None:
        features, notices = untrue_cells(self.schema, self.sales, with_placeholders=self.judges)
        if features:
            self.warnings += notices
            relearn(self.table, self.choice, self.roles, self.usable, features)
            self._settle()

    def leave_out_leaks(self) -> None:
        leaking, notices = find_leaks(self.schema, self.sales, self.roles.asked)
        self.warnings += notices
        self._leave_out({name: Unusable(reason) for name, reason in leaking.items()})

    def find_identifiers(self) -> None:
        self.rules, unmasked = find_identifiers(
            self.table, self.schema, self.sales, self.choice.labels, self.roles.asked, judge=self.judges
        )
        self.schema = self.schema.ruled(self.rules)
        self._leave_out(dict.fromkeys(unmasked, _IDENTIFIER))

    def find_sales(self) -> None:
        unjudged = self.rules
        self.rules = learn_rules(self.table, self.schema, self.sales, self.usable, self._flags())
        self.schema = self.schema.ruled(self.rules)
        usable = self.usable.without(not_sales(self.table, self.schema, self.sales))
        if len(usable.target) < _FEWEST_ROWS:
            # So few rows cannot show that they are no sales.
            self.judges, self.rules = False, unjudged
            self._settle()
        elif usable is not self.usable:
            self.usable = usable
            relearn(self.table, self.choice, self.roles, usable, self.choice.features)
            for name in self.choice.reasons.keys() & {mark.name for mark in self.rules.marks}:
                self.choice.reasons[name] = "It marks the sales that are not at arm's length, which are excluded."
            self._settle()

    def training(self) -> Training:
        table, sales, reasons = self.table, self.sales, self.choice.reasons
        strays = [stray_cells(table, feature, sales.row) for feature in self.choice.features]
        schema = self.schema.with_features(feature for feature, _ in strays)
        if self.judges:
            schema = without_null_island(schema)
        if self.target is not None:
            are_judged = self.judges and self.weight is None
            if (group := Links(table, schema, sales).held_together(are_judged=are_judged)) is not None:
                sales = replace(sales, group=group)
        labels = [*filter(None, [self.roles.group]), *self.choice.labels]
        return Training(
            schema,
            sales,
            len(sales),
            table=table,
            truth=None if self.truth is None else _truth(table, self.truth, sales),
            ignored=[Ignored(name=name, reason=reasons[name]) for name in table.names if name in reasons],
            excluded=self.usable.excluded,
            warnings=self.warnings + [notice for _, notices in strays for notice in notices],
            set_aside=self.usable.set_aside,
            labels=Labels({name: table[name] for name in labels}, sales.row),
        )

    def _leave_out(self, columns: dict[str, Unusable]) -> None:
        for name, why in columns.items():
            self.choice.leave_out(name, why)
        if columns:
            self._settle()

    def _settle(self) -> None:
        if self.target is not None:
            _check_some(self.choice)
        self.schema = self._schema(self.choice.features)
        self.sales = read_sales(self.table, self.schema, self.usable)

    def _schema(self, features: list[Feature]) -> Schema:
        target = self.target and with_range(self.target, self.usable.target, self.usable.given_weight)
        return Schema(
            features=tuple(features),
            target=target or Feature(name="", type="number"),
            sale_date=find_sale_date(self.table, features, self.roles.target or "", self.usable),
            price_floor=self.floor,
            rules=self.rules,
        )

    def _earlier_sale(self) -> dict[str, Feature]:
        kinds = {name: names.earlier_sale(name, self.roles.target or "") for name in self.roles.candidates}
        return {
            "earlier_date" if kind == "date" else "earlier_price": typed_as(self.table, name, kind, self.conventions)
            for name, kind in kinds.items()
            if kind and self.target
        }

    def _flags(self) -> list[Feature]:
        """Categories and columns of 0 and 1 that the user did not ask for, and any other named as a flag."""
        flags = {name: None for name in self.roles.unlisted if names.tells_of_terms(name) == "validity"} | {
            feature.name: feature if feature.levels else None
            for feature in self.choice.features
            if feature.name not in self.roles.asked
            and (feature.type == "category" or (feature.high == feature.low + 1 and feature.median % 1 == 0))
        }
        return [flag or typed_as(self.table, name, "category", self.conventions) for name, flag in flags.items()]


def _check_enough(table: Table, needed: list[Feature], usable: Usable) -> None:
    if len(usable.target) >= _FEWEST_ROWS or not needed:
        return
    bad = [f"Row {row}: {why}" for f in needed for row, why in parse_numbers(table, f.name, f)[1].items()]
    causes = bad[:1] or [some.reason for some in usable.set_aside]
    raise InvalidTable(
        f"A fit needs at least {_FEWEST_ROWS} rows with a number in {' and '.join(quoted(f.name) for f in needed)}, "
        f"and this table has {len(usable.target)} that it can use. {' '.join(causes)}".strip()
    )


def _check_some(choice: Choice) -> None:
    if not choice.features:
        causes = "".join(f" {quoted(name)}: {reason}" for name, reason in list(choice.reasons.items())[:5])
        raise InvalidTable(
            f"No column can be used to estimate the target.{causes} Add one, such as the floor area, "
            "or name one in 'features'."
        )


def _truth(table: Table, feature: Feature, sales: Sales) -> Floats:
    values = parse_numbers(table, feature.name, feature)[0][sales.row]
    if np.isnan(values).any():
        row = sales.row[np.isnan(values)][0]
        raise InvalidTable(f"Row {row} has no number in {quoted(feature.name)}. Give 'truth' one in every row.")
    return values
