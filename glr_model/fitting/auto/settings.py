"""What every stage of `auto` is told."""

from dataclasses import dataclass

from ...data.features import Schema, name_key
from ...data.files.source import past_limit
from ...errors import InvalidOption, did_you_mean, quoted
from ...limits import Limits
from ...options import FitOptions


@dataclass(frozen=True)
class Settings:
    schema: Schema
    log_target: bool
    intercept: bool
    ridge: float | None
    seed: int
    limits: Limits
    directions: dict[int, int]  # by numeric slot: 1 if the estimate may only rise with it, −1 if only fall

    @classmethod
    def of(cls, schema: Schema, options: FitOptions, limits: Limits) -> "Settings":
        ridge, log_target = None if options.ridge == "auto" else options.ridge, options.target_transform == "log"
        return cls(schema, log_target, options.intercept, ridge, options.seed, limits, _directions(schema, options))

    def check(self, weights: int) -> None:
        if weights > self.limits.max_weights:
            raise past_limit("The map 'auto' needs more weights for these features", "max_weights", self.limits)


def _directions(schema: Schema, options: FitOptions) -> dict[int, int]:
    others = (schema.sale_date_slot, *(schema.location_slots or ()))
    slots = {name_key(feature.name): slot for slot, feature in enumerate(schema.numeric) if slot not in others}
    directions: dict[int, int] = {}
    for option, names, sign in (("increasing", options.increasing, 1), ("decreasing", options.decreasing, -1)):
        for name in names:
            if (slot := slots.get(name_key(name))) is None:
                hint = did_you_mean(name, [schema.numeric[slot].name for slot in slots.values()], "They are:")
                raise InvalidOption(
                    f"{option!r} takes features that are numbers, other than the sale date and the coordinates, "
                    f"and {quoted(name)} is not one: a fit may ignore it, or read it as a category. {hint}"
                )
            if directions.setdefault(slot, sign) != sign:
                raise InvalidOption(f"{quoted(name)} is in both 'increasing' and 'decreasing'. Keep it in one.")
    return directions
