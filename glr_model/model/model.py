"""A fitted model: what users hold, ask and store."""

import copy
import json
import os
import tempfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from ..data.appending.kept_table import KeptTable
from ..data.features import Schema
from ..data.files.source import Source
from ..data.requests.parser import RowParser
from ..data.requests.row_schema import example_row, row_schema
from ..data.requests.rules import Rules
from ..errors import InvalidModelFile
from ..evaluation.figures import ReportFigures
from ..evaluation.metrics import defined
from ..evaluation.results import Evaluation
from ..evaluation.sketch import RowSketch
from ..limits import DEFAULT_LIMITS, Limits
from ..options import EvaluateOptions, FitOptions, PredictOptions
from ..pricing.attribution import Attribution
from ..pricing.estimator import Estimator, ShownWeights
from ..pricing.kept import KeptSales
from ..pricing.predictions import Predictions
from ..pricing.price_index import PriceIndex
from ..pricing.pricer import Pricer
from ..pricing.reasons import Groups, learn_groups
from ..results import Card, IndexReply, Weight
from . import display, file


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `fit` or `load`. Its fields are exactly what its file holds."""

    schema: Schema
    estimator: Estimator
    attribution: Attribution
    groups: Groups  # of reasons; empty in format 1, whose features are grouped by their types and names
    stored_card: Card
    options: FitOptions | None  # None if it was fitted in format 1, which did not keep them
    intercept: bool
    shown: ShownWeights | None
    kept: KeptSales | None
    table: KeptTable | None  # what `append` adds to
    sketch: RowSketch
    figures: ReportFigures
    price_index: PriceIndex | None

    @property
    def card(self) -> Card:
        """What it was fitted on, and how good it is."""
        return copy.deepcopy(self.stored_card)

    def predict(self, table: Source, *, limits: Limits = DEFAULT_LIMITS, **options: Any) -> Predictions:
        """An estimate and a range for each row. The options are those of `PredictOptions`."""
        return self.answer(table, PredictOptions.parse(options) if options else _default_options(), limits)

    def answer(self, table: Source, options: PredictOptions, limits: Limits = DEFAULT_LIMITS) -> Predictions:
        """`predict`, for options that are already parsed."""
        return self.pricer.price(self.parser(limits).parse(table, options, options.partial), options)

    def evaluate(
        self, table: Source, *, against: "Model | None" = None, limits: Limits = DEFAULT_LIMITS, **options: Any
    ) -> Evaluation:
        """Its errors on sales with known prices, beside those of `against`. The options are `EvaluateOptions`."""
        from ..evaluation.evaluate import evaluate

        return evaluate(self, table, against, EvaluateOptions.parse(options), limits)

    def index(self, by: str | None = None) -> IndexReply:
        """The price of a constant house in each period; with `by`, for each level of that category too."""
        return self.pricer.index().reply(self.schema, by)

    @property
    def works_out_unknowns(self) -> bool:
        """Whether a row may leave features out, and tell of an earlier sale."""
        return self.estimator.completion is not None

    def weights(self) -> list[Weight]:
        """w, with the name of each column of h(x)."""
        predictor = self.estimator.predictor
        names = ["intercept", *(name for term in predictor.terms for name in term.names(self.schema))]
        values, errors = (
            np.concatenate([[predictor.intercept], *predictor.weights]),
            np.full(len(names), np.nan),
        )
        if self.shown is not None:
            values, errors = self.shown.values, self.shown.std_errors
        weights = [
            Weight(term=name, weight=value, std_error=defined(error))
            for name, value, error in zip(names, values.tolist(), errors.tolist(), strict=True)
        ]
        return weights if self.intercept else weights[1:]

    def row_schema(self) -> dict[str, Any]:
        """The JSON Schema of a row to predict, with an example."""
        return row_schema(self._rules, self.pricer.valuation.usefulness())

    def to_bytes(self) -> bytes:
        return file.pack(_adapter(), self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file. An earlier one at `path` stays whole if this fails."""
        with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
            draft = Path(folder, "model")
            draft.write_bytes(self.to_bytes())
            draft.replace(path)

    @classmethod
    def from_bytes(cls, data: bytes, limits: Limits | None = None) -> "Model":
        model = file.unpack(_adapter(), data, limits)
        try:
            model._try_out()
        except Exception:
            raise InvalidModelFile("The parts of this model file do not fit together. Export it again.") from None
        return model

    @cached_property
    def nbytes(self) -> int:
        """Roughly the memory that it takes: its arrays and text, and the lookup tables made from them."""
        return 2 * file.size(_adapter(), self) + 400 * sum(len(each.levels) for each in self.schema.features)

    @cached_property
    def pricer(self) -> Pricer:
        groups = self.groups or learn_groups(self.schema, self.attribution, None)
        return Pricer(self.schema, self.estimator, self.attribution, groups, self.kept, self.price_index)

    def parser(self, limits: Limits) -> RowParser:
        parser = self._last_parser[0] if self._last_parser else None
        if parser is None or (parser.limits is not limits and parser.limits != limits):
            parser = RowParser(self._rules, limits)
            self._last_parser[:] = [parser]
        return parser

    def __repr__(self) -> str:
        return display.as_text(self.stored_card)

    def _repr_html_(self) -> str:
        return display.as_html(self.stored_card)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    @cached_property
    def _last_parser(self) -> list[RowParser]:
        return []

    @property
    def _rules(self) -> Rules:
        is_auto = self.stored_card["feature_map"].get("kind") == "auto"
        unused = [self.schema.target.name, *(column["name"] for column in self.stored_card["ignored"])]
        optional = [feature.name for feature in self.schema.features if feature.is_identifier]
        return Rules(self.schema, unused, is_auto, self.works_out_unknowns, optional)

    def _try_out(self) -> None:
        """Raises unless every part works, so that a forged file fails here and not in some later request."""
        self.figures.check(self.schema)
        for term in self.estimator.predictor.terms:
            term.check(self.schema)
        for local in self.price_index.local if self.price_index else ():
            self.index(self.schema.categorical[local.slot].name)
        typical = example_row(self.schema)
        last = {each.name: each.levels[-1] if each.levels else each.plain(each.high) for each in self.schema.features}
        rows = [typical, last, dict.fromkeys(typical)]
        answer = self.predict(rows, explain=True, comparables=int(self.kept is not None), estimate="mean", partial=True)
        json.dumps([answer.value[0], answer.reply(), self.weights()], allow_nan=False)


def load(path: str | os.PathLike[str], *, limits: Limits | None = None) -> Model:
    """Reads a file written by `Model.save`, of any size unless `limits` are given. Nothing in the file is run."""
    return Model.from_bytes(Path(path).read_bytes(), limits)


@cache
def _adapter() -> TypeAdapter[Model]:
    return TypeAdapter(Model)


@cache
def _default_options() -> PredictOptions:
    return PredictOptions()
