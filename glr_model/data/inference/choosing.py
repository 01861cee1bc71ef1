"""Which columns are features, and why each of the others is not."""

from dataclasses import dataclass, field

from ...errors import InvalidOption, quoted
from ..features import Feature
from ..files.table import Table
from ..register.rows import Usable, refuse_overflow
from ..values.columns import parse_numbers
from ..values.conventions import Conventions
from .learning import learn
from .places import fits_axis, with_coordinates
from .roles import Roles
from .types import CONSTANT, EMPTY, Unusable, infer, typed_as


@dataclass
class Choice:
    features: list[Feature]
    reasons: dict[str, str]  # for each column that is neither a feature nor the target
    labels: list[str] = field(default_factory=list)  # identifiers and free text

    def leave_out(self, name: str, why: Unusable) -> None:
        self.features = [feature for feature in self.features if feature.name != name]
        self.reasons[name] = why.reason
        self.labels += [name] * why.is_label


def choose_features(table: Table, roles: Roles, conventions: Conventions, usable: Usable, *, forgiving: bool) -> Choice:
    choice = Choice([], dict(roles.set_aside))
    for name in roles.candidates:
        found = _feature(table, name, roles, conventions, usable, forgiving)
        if isinstance(found, Feature):
            choice.features.append(found)
        elif roles.are_listed:
            raise InvalidOption(f"{quoted(name)} cannot be in 'features'. {found.reason}")
        else:
            choice.leave_out(name, found)
    choice.features = with_coordinates(table, choice.features, roles.types, usable, forgiving=forgiving)
    return choice


def relearn(table: Table, choice: Choice, roles: Roles, usable: Usable, stale: list[Feature]) -> None:
    """Learns the `stale` features again, now that some rows or cells no longer count."""
    for feature in stale:
        learned = learn(table, feature, usable)
        if learned is None or not (roles.are_listed or _varies(learned)):
            choice.leave_out(feature.name, EMPTY if learned is None else CONSTANT)
        else:
            choice.features = [learned if other.name == feature.name else other for other in choice.features]


def _feature(
    table: Table, name: str, roles: Roles, conventions: Conventions, usable: Usable, forgiving: bool
) -> Feature | Unusable:
    given = roles.types.get(name)
    typed = (
        typed_as(table, name, given, conventions)
        if given
        else infer(table, name, conventions, required=roles.are_listed)
    )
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
    if given in ("latitude", "longitude") and not fits_axis(table, feature, given, usable, forgiving=forgiving):
        raise InvalidOption(
            f"{quoted(name)} runs from {feature.low:g} to {feature.high:g}, so it is not a {given} in degrees. "
            'Give projected coordinates the types "x" and "y".'
        )
    if roles.are_listed or len(usable.target) < 2 or _varies(feature):
        return feature
    if feature.type == "number" and not given and feature.low == 1:
        # A flag that is 1 or blank.
        flag = learn(table, typed_as(table, name, "category", conventions), usable)
        return flag if flag is not None and flag.blank_level is not None else CONSTANT
    return CONSTANT


def _varies(feature: Feature) -> bool:
    return len(feature.levels) > 1 if feature.is_categorical else feature.low < feature.high
