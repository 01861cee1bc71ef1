"""From a table and options to a `Training`."""

import numpy as np

from ...errors import InvalidOption, InvalidTable, quoted
from ...frozen import Floats
from ...limits import DEFAULT_LIMITS, Limits
from ...options import TableOptions
from ...results import Ignored, Notice
from ..features import Feature, Schema
from ..files.reading import read_table
from ..files.source import Source
from ..files.table import Table
from ..inference import names
from ..inference.leaks import find_leaks
from ..inference.learning import learn, with_range
from ..inference.places import with_coordinates
from ..inference.roles import Roles, assign_roles, wanted_names
from ..inference.types import CONSTANT, EMPTY, Unusable, infer, typed_as
from ..sales import Training
from ..values.columns import parse_numbers
from ..values.conventions import Conventions
from .floor import price_floor
from .rows import Usable, read_sales, refuse_overflow, usable_rows

_FEWEST_ROWS = 2


def prepare(
    source: Source,
    options: TableOptions,
    limits: Limits = DEFAULT_LIMITS,
    *,
    truth: str | None = None,
    floored: bool = False,
) -> Training:
    """Without a target, which is how a table is inspected, the schema's is a placeholder and all are zero.

    With `floored`, as for `auto`, what are plainly not market prices are excluded.
    """
    table = read_table(source, wanted=wanted_names(options, truth), options=options, limits=limits)
    if not len(table):
        raise InvalidTable(f"The table has no rows. A fit needs at least {_FEWEST_ROWS} sales.")
    roles = assign_roles(table, options, truth)
    conventions = Conventions(table, options)
    target, weight, eta = (
        None if name is None else typed_as(table, name, "number", conventions)
        for name in (roles.target, roles.weight, roles.truth)
    )
    usable = usable_rows(table, target, weight)
    floor = price_floor(target, usable.target) if floored and target is not None else None
    if floor is not None and usable.target.min() < floor:
        usable = usable_rows(table, target, weight, floor)
    if target is not None or weight is not None:
        _check_enough(table, [feature for feature in (target, weight) if feature], usable)

    chosen = options.features is not None
    features, reasons = [], dict(roles.set_aside)
    for name in roles.candidates:
        found = _feature(table, name, roles, conventions, usable, chosen)
        if isinstance(found, Feature):
            features.append(found)
        elif chosen:
            raise InvalidOption(f"{quoted(name)} cannot be in 'features'. {found.reason}")
        else:
            reasons[name] = found.reason
    features = with_coordinates(table, features, roles.types, usable)

    warnings: list[Notice] = []
    if target is not None:
        _check_some(features, reasons)
        leaking, warnings = find_leaks(table, features, target.name, usable, may_drop=not chosen)
        features = [feature for feature in features if feature.name not in leaking]
        reasons |= leaking

    placeholder = Feature(name="", type="number")
    schema = Schema(
        features=tuple(features),
        target=(target and with_range(target, usable.target, usable.given_weight)) or placeholder,
        sale_date=_sale_date(features),
        price_floor=floor,
    )
    sales = read_sales(table, schema, usable, roles.group)
    return Training(
        schema,
        sales,
        len(sales),
        table=table,
        truth=None if eta is None else _truth(table, eta, usable),
        ignored=[Ignored(name=name, reason=reasons[name]) for name in table.names if name in reasons],
        excluded=usable.excluded,
        warnings=warnings + _stray_cells(table, schema, usable),
    )


def _check_enough(table: Table, needed: list[Feature], usable: Usable) -> None:
    if len(usable.target) >= _FEWEST_ROWS:
        return
    bad = [f"Row {row}: {why}" for f in needed for row, why in parse_numbers(table, f.name, f)[1].items()]
    causes = bad[:1] or [entry["reason"] for entry in usable.excluded]
    raise InvalidTable(
        f"A fit needs at least {_FEWEST_ROWS} rows with a number in {' and '.join(quoted(f.name) for f in needed)}, "
        f"and this table has {len(usable.target)} that it can use. {' '.join(causes)}".strip()
    )


def _check_some(features: list[Feature], reasons: dict[str, str]) -> None:
    if not features:
        causes = "".join(f" {quoted(name)}: {reason}" for name, reason in list(reasons.items())[:5])
        raise InvalidTable(
            f"No column can be used to estimate the target.{causes} Add one, such as the floor area, "
            "or name one in 'features'."
        )


def _feature(
    table: Table, name: str, roles: Roles, conventions: Conventions, usable: Usable, chosen: bool
) -> Feature | Unusable:
    given = roles.types.get(name)
    typed = typed_as(table, name, given, conventions) if given else infer(table, name, conventions, required=chosen)
    if isinstance(typed, Unusable):
        return typed
    feature = learn(table, typed, usable)
    if feature is None:
        problems = {} if typed.is_categorical else parse_numbers(table, name, typed)[1]
        refuse_overflow(name, problems)
        if given and problems:
            row = min(problems)
            raise InvalidOption(f"{quoted(name)} cannot have the type {given!r}. Row {row}: {problems[row]}")
        return EMPTY
    if given in ("latitude", "longitude") and max(-feature.low, feature.high) > (90 if given == "latitude" else 360):
        raise InvalidOption(
            f"{quoted(name)} runs from {feature.low:g} to {feature.high:g}, so it is not a {given} in degrees. "
            'Give projected coordinates the types "x" and "y".'
        )
    if chosen or len(usable.target) < _FEWEST_ROWS:
        return feature
    if feature.is_categorical:
        return feature if len(feature.levels) > 1 else CONSTANT
    if feature.low < feature.high:
        return feature
    if feature.type == "number" and not given and feature.low == 1:
        # A flag that is 1 or blank.
        flag = learn(table, typed_as(table, name, "category", conventions), usable)
        return flag if flag is not None and flag.blank_level is not None else CONSTANT
    return CONSTANT


def _sale_date(features: list[Feature]) -> str | None:
    ranks = {feature.name: names.sale_date_rank(feature.name) for feature in features if feature.type == "date"}
    possible = [name for name, rank in ranks.items() if rank > 0]
    best = max(possible, key=ranks.__getitem__, default=None)
    return best if best is not None and (ranks[best] > 1 or len(possible) == 1) else None


def _truth(table: Table, feature: Feature, usable: Usable) -> Floats:
    values = np.array(parse_numbers(table, feature.name, feature)[0][usable.rows])
    if np.isnan(values).any():
        row = np.arange(len(table))[usable.rows][np.isnan(values)][0]
        raise InvalidTable(f"Row {row} has no number in {quoted(feature.name)}. Give 'truth' one in every row.")
    return values


def _stray_cells(table: Table, schema: Schema, usable: Usable) -> list[Notice]:
    notices = []
    for feature in schema.numeric:
        problems = parse_numbers(table, feature.name, feature)[1]
        if problems and len(rows := np.intersect1d(list(problems), np.arange(len(table))[usable.rows])):
            message = (
                f"{len(rows):,} of the cells in {quoted(feature.name)} could not be read, and count as unknown. "
                f"The first is in row {rows[0]}: {problems[rows[0]]}"
            )
            notices.append(Notice(code="unreadable_values", message=message, field=feature.name, count=len(rows)))
    return notices
