"""What a recipe hands to the pipeline, whatever the feature map."""

from dataclasses import dataclass, field

import numpy as np

from ..frozen import Floats, Integers
from ..options import AutoMap, NamedMap
from ..pricing.completion import Completion
from ..pricing.estimator import ShownWeights
from ..pricing.price_index import PriceIndex
from ..pricing.resales import Resales
from ..results import Notice
from ..terms.predictor import Predictor


@dataclass(frozen=True)
class Fit:
    predictor: Predictor
    log_target: bool
    feature_map: NamedMap | AutoMap  # with whatever was left to choose, chosen
    ridge: float | None = None
    # Estimates on the fitted scale, each made without its own unit, for these of `Training.sales`. A fit that was
    # not asked to measure itself has none.
    held_out_rows: Integers = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    held_out: Floats = field(default_factory=lambda: np.zeros(0))
    shown: ShownWeights | None = None  # None: the predictor's own weights, with no standard errors
    warnings: list[Notice] = field(default_factory=list)
    # Positions, the most distrusted first.
    suspects: Integers = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    # What only `auto` has.
    completion: Completion | None = None
    resales: Resales | None = None
    index: PriceIndex | None = None
    is_directed: bool = False  # whether the estimate may only rise, or only fall, with some number
