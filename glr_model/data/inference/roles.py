"""Matching the columns that the options name to the table's own."""

from dataclasses import dataclass

from ...errors import InvalidOption, did_you_mean, quoted
from ...options import FeatureType, TableOptions
from ..files.table import Table


@dataclass(frozen=True)
class Roles:
    """Every name is spelled as in the table."""

    target: str | None
    weight: str | None
    group: str | None
    truth: str | None
    candidates: list[str]
    types: dict[str, FeatureType]
    # Why each column that is neither the target nor a candidate is not a feature.
    set_aside: dict[str, str]
    are_listed: bool  # whether the candidates are those in 'features'
    unlisted: list[str]  # the columns that are left out only for not being among them

    @property
    def asked(self) -> set[str]:
        """The columns that the user wants as features, however they look."""
        return {*self.types, *(self.candidates if self.are_listed else ())}


def wanted_names(options: TableOptions, truth: str | None) -> list[str]:
    named = (options.target, options.weight, options.group, truth, *(options.features or ()), *options.types)
    return [name for name in named if name is not None]


def assign_roles(table: Table, options: TableOptions, truth: str | None) -> Roles:
    given = {"target": options.target, "weight": options.weight, "group": options.group, "truth": truth}
    special = {option: find_column(table, name, option) for option, name in given.items() if name is not None}
    target = special.get("target")
    for option in ("weight", "group"):
        if target is not None and special.get(option) == target:
            raise InvalidOption(f"{quoted(target)} is the target, so it cannot also be the {option}.")

    set_aside = {find_column(table, name, "ignore"): "It is listed in 'ignore'." for name in options.ignore}
    if target in set_aside:
        raise InvalidOption(f"{quoted(target)} is the target. Remove it from 'ignore'.")
    set_aside |= {name: f"It is the {option} column." for option, name in special.items()}
    unlisted = []
    if options.features is None:
        candidates = [name for name in table.names if name not in set_aside]
    else:
        candidates = list(dict.fromkeys(find_column(table, name, "features") for name in options.features))
        if not candidates:
            raise InvalidOption("The option 'features' is empty. Name a column, or leave the option out.")
        for name in set_aside.keys() & candidates:
            raise InvalidOption(f"{quoted(name)} cannot be in 'features'. {set_aside[name]}")
        unlisted = [name for name in table.names if name not in set_aside and name not in candidates]
        set_aside |= dict.fromkeys(unlisted, "It is not listed in 'features'.")
    set_aside.pop(target or "", None)

    types = {find_column(table, name, "types"): kind for name, kind in options.types.items()}
    if types.get(target or "", "number") != "number":
        raise InvalidOption(f"The target {quoted(target)} must be a number. Remove it from 'types'.")
    weight, group, truth = map(special.get, ("weight", "group", "truth"))
    return Roles(target, weight, group, truth, candidates, types, set_aside, options.features is not None, unlisted)


def find_column(table: Table, name: str, option: str) -> str:
    """The table's spelling of a column that `option` names."""
    if (found := table.find(name)) is not None:
        return found
    hint = did_you_mean(name, table.names, "Its columns are")
    raise InvalidOption(f"The option {option!r} names {quoted(name)}, but the table has no such column. {hint}")
