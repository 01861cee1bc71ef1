"""The first fit: a curve per number, a weight per level and a surface over the map, simply added up."""

from dataclasses import dataclass, replace

import numpy as np

from ...data.features import Schema
from ...data.files.source import past_limit
from ...data.sales import Sales
from ...frozen import Floats
from ...limits import Limits
from ...terms import Categories, Location, Unknown
from ...terms.predictor import Predictor
from .centres import process_shape
from .curves import Scale, curve_shapes, curves_on, learn_scales
from .design import Design, Shape
from .evidence import Tuning, solve, tune
from .levels import level_shapes, narrow_and_wide, plus_wide
from .location import learn_location
from .trust import LENIENT, STRICT, Trust, freaks


@dataclass(frozen=True)
class Settings:
    schema: Schema
    log_target: bool
    intercept: bool
    ridge: float | None
    seed: int
    limits: Limits

    def check(self, design: Design) -> None:
        if design.width > self.limits.max_weights:
            raise past_limit("The map 'auto' needs more weights for these features", "max_weights", self.limits)


@dataclass(frozen=True)
class Additive:
    scales: list[Scale]
    location: Location | None
    design: Design
    tuning: Tuning
    narrow: Predictor  # over the design's terms
    whole: Predictor  # with the wide categories too
    trust: Trust

    @classmethod
    def learn(cls, settings: Settings, sales: Sales) -> "Additive":
        """Fits twice: the second time, it knows which sales to distrust and what the wide categories explain."""
        schema = settings.schema
        scales, location = learn_scales(schema, sales.inputs), learn_location(schema, sales.inputs, settings.seed)
        design = _design(settings, sales, scales, location)
        settings.check(design)
        # An untransformed target is asked for its mean, which trimming would bias.
        strictness = STRICT if settings.log_target else LENIENT
        target, weight, known = sales.target, sales.weight * ~freaks(sales), None
        # Rounds cost next to nothing in a narrow design, and a fit without noise needs many.
        for rounds in (20, 10) if design.width < 100 else (4, 3):
            gram = design.gram(sales.inputs, target, weight, len(sales))
            tuning = tune(design, gram, rounds, settings.ridge, known)
            narrow = solve(design, gram, tuning.strengths)
            whole = plus_wide(schema, narrow, replace(sales, weight=weight), narrow_and_wide(schema)[1])
            trust = Trust.learn(whole(sales.inputs), sales, strictness)
            fit = cls(scales, location, design, tuning, narrow, whole, trust)
            (target, weight), known = fit.adjusted(sales), tuning.strengths
        return fit

    def adjusted(self, sales: Sales) -> tuple[Floats, Floats]:
        """The target less the wide categories' effects, and each sale's weight times its trust."""
        estimates = self.narrow(sales.inputs)
        target = sales.target
        if self.whole is not self.narrow:
            target = target - self.whole.terms[-1].effect(self.whole.weights[-1])(sales.inputs)
        return target, sales.weight * self.trust(estimates + sales.target - target, sales.target)

    def weights_of(self, kind: str) -> Floats:
        pairs = zip(self.narrow.terms, self.narrow.weights, strict=True)
        return next((weights for term, weights in pairs if term.kind == kind), np.zeros(0))

    def curve_spreads(self) -> Floats:
        """The standard deviation of each number's effect."""
        curves = np.split(self.weights_of("curves"), np.cumsum([len(scale.knots) for scale in self.scales]))
        pairs = zip(self.scales, curves, strict=False)
        return np.sqrt([scale.shares @ np.square(curve - scale.shares @ curve) for scale, curve in pairs])


def _design(settings: Settings, sales: Sales, scales: list[Scale], location: Location | None) -> Design:
    schema = settings.schema
    design = Design.constant(float(np.median(sales.target))) if settings.intercept else Design(0.0)
    # The features share a signal a few times the noise.
    strength = 2 / len(schema.features)
    if scales:
        design = design.plus(curves_on(scales, settings.log_target), curve_shapes(scales, strength, settings.intercept))
    unknown = np.isnan(sales.inputs.numbers)
    if slots := tuple(np.flatnonzero(unknown.any(axis=1) & ~unknown.all(axis=1)).tolist()):
        shapes = [Shape("unknown", start, np.ones((1, 1)), strength) for start in range(len(slots))]
        design = design.plus(Unknown(slots=slots), shapes)
    if slots := narrow_and_wide(schema)[0]:
        categories = Categories.learn(schema, sales, slots)
        design = design.plus(categories, level_shapes(categories, strength))
    if location:
        design = design.plus(location, [process_shape("location", location.bumps, location.centres, 2.0)])
    return design
