"""One part, judged by what the sample showed: which of its rows are sales, and what they add to the features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import InvalidTable, quoted
from ...frozen import Integers
from ...results import MOST_ROWS_LISTED, Excluded, Notice
from ..features import Feature, Schema
from ..files.table import Table
from ..inference.identifiers import find_identifiers
from ..inference.learning import learn
from ..register.bad_cells import stray_cells, untrue_cells
from ..register.judgement import not_sales
from ..register.rows import Usable, read_sales, usable_rows
from ..sales import Sales
from ..statistics import fingerprint
from ..values.columns import parse_numbers, read_numbers
from .files import blaming
from .parts import Part


@dataclass(frozen=True)
class Survey:
    """Rows count from the part's first."""

    features: list[Feature]  # those of the schema, then the target, as far as the part has values for them
    rows: Integers  # the sales
    keys: Integers | None  # for each of them, where a sale that is recorded again must count once
    excluded: list[Excluded]
    bad_cells: list[Notice]


@dataclass(frozen=True)
class Surveyor:
    schema: Schema
    weight: Feature | None
    labels: Sequence[str]  # the columns that differ in nearly every row
    finds_untrue_cells: bool
    finds_copies: bool

    def survey(self, part: Part) -> Survey:
        table = part.table()
        with blaming(part.file.address):
            self.check(table)
            usable = self.usable(table)
            if not len(usable.target):
                return Survey([], usable.positions, None, usable.excluded, [])
            schema, notices = self._without_untrue_cells(table, usable)
            if schema.rules.judges:
                sales = read_sales(table, schema, usable)
                usable = usable.without(not_sales(table, self._with_own_identifiers(table, schema, sales), sales))
            features: list[Feature] = []
            for feature in filter(lambda each: each.name and len(usable.target), (*schema.features, schema.target)):
                spelled, unreadable = stray_cells(table, feature, usable.positions)
                features += filter(None, [learn(table, spelled, usable)])
                notices += unreadable
            keys = sale_keys(table, schema, read_sales(table, schema, usable)) if self.finds_copies else None
            return Survey(features, usable.positions, keys, usable.excluded, notices)

    def check(self, table: Table) -> None:
        for feature in filter(None, (self.schema.target, self.weight, *self.schema.features)):
            name = feature.name
            if name and table.find(name) is None:
                raise InvalidTable(f"The column {quoted(name)} is missing. Add it, or list it in 'ignore'.")
            if name and not feature.is_categorical and feature is not self.weight:
                own, common = read_numbers(table, name, feature)[0], parse_numbers(table, name, feature)[0]
                if own is not common and not np.array_equal(own, common, equal_nan=True):
                    raise InvalidTable(f"{quoted(name)} is spelled unlike in the other files. Save them all alike.")

    def usable(self, table: Table) -> Usable:
        target = self.schema.target
        return usable_rows(table, target if target.name else None, self.weight, self.schema.price_floor)

    def _without_untrue_cells(self, table: Table, usable: Usable) -> tuple[Schema, list[Notice]]:
        """A part may be one town or one month, so only values beyond the sample's range are newly doubted."""
        schema = self.schema
        if not self.finds_untrue_cells:
            return schema, []
        known = {feature.name: feature for feature in schema.features}
        local = [_with_range_in(table, feature.spelled(unknowns=()), usable) for feature in schema.features]
        own = schema.with_features(local)
        doubted, found = untrue_cells(own, read_sales(table, own, usable), with_placeholders=schema.rules.judges)
        for feature in doubted:
            wide = known[feature.name]
            beyond = {value for value in feature.spelling.unknowns if not wide.low <= value <= wide.high}
            known[feature.name] = wide.spelled(unknowns=tuple(sorted({*wide.spelling.unknowns, *beyond})))
        codes, notices = {notice["field"]: notice["code"] for notice in found}, []
        for name, feature in known.items():
            if unknowns := feature.spelling.unknowns:
                values = parse_numbers(table, name, feature.spelled(unknowns=()))[0][usable.rows]
                rows = usable.positions[np.isin(values, unknowns)]
                code = codes.get(name, "placeholder_values" if feature.type == "number" else "impossible_values")
                notice = Notice(
                    code=code, message="", field=name, count=len(rows), rows=rows[:MOST_ROWS_LISTED].tolist()
                )
                notices += [notice] * bool(len(rows))
        return schema.with_features(known.values()), notices

    def _with_own_identifiers(self, table: Table, schema: Schema, sales: Sales) -> Schema:
        """A thin sample seldom holds two rows of one deed, so cannot tell which labels are deeds."""
        labels, asked = list(filter(table.find, self.labels)), [feature.name for feature in schema.features]
        if schema.rules.group and not table.find(schema.rules.group):
            return schema
        unruled = (
            schema if schema.rules.group_is_given else schema.ruled(schema.rules.model_copy(update={"group": None}))
        )
        own, _ = find_identifiers(table, unruled, sales, labels, asked, judge=True)
        rules = schema.rules if schema.rules.group else own
        return schema.ruled(rules.model_copy(update={"deeds": tuple(sorted({*schema.rules.deeds, *own.deeds}))}))


def sale_keys(table: Table, schema: Schema, sales: Sales) -> Integers:
    """Equal, in any part, for rows with the same features and price that are not known to be two properties."""
    group = schema.rules.group and table.find(schema.rules.group)
    if not group:
        return sales.fingerprints
    labels = table[group].series().cast(str).hash().to_numpy().view(np.int64)
    return fingerprint([sales.fingerprints, labels[sales.row]])


def _with_range_in(table: Table, feature: Feature, usable: Usable) -> Feature:
    return feature if feature.is_categorical else learn(table, feature, usable) or feature
