"""The operations that take long: those on a table, and the report. They only read models, so run in any process."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import glr_model
from glr_model.comparison.results import Comparison
from glr_model.data.files.source import Source
from glr_model.limits import Limits
from glr_model.model.blocks import answer_in_blocks, values_per_row
from glr_model.options import CompareOptions, InspectOptions
from glr_model.pricing.predictions import Predictions
from glr_model.progress import Progress, no_progress
from glr_model.results import Inspection

from .options import EvaluateRequest, FitRequest, PredictRequest
from .replies import Estimates, ModelEvaluation, to_json
from .report import render_report
from .storage.cache import Loaded as Loaded

Given = Mapping[str, Any]  # options, not yet validated
Find = Callable[[str, int | None], Loaded]


class Trained(NamedTuple):
    """A model that is not in the store yet."""

    name: str
    file: bytes
    promote: bool
    extends: str | None  # for an append, the id of the file that it was made from


class Document(NamedTuple):
    """A file that is of one version of a model."""

    version: int
    content: bytes


class Answer(NamedTuple):
    model: str
    version: int
    predictions: Predictions

    def reply(self, as_columns: bool = False) -> Estimates:
        return {"model": self.model, "version": self.version, **self.predictions.reply(as_columns, arrays=True)}

    def json_opening(self) -> bytes:
        """The reply's JSON, up to where its predictions start."""
        heading = {"model": self.model, "version": self.version, **self.predictions.heading()}
        return to_json(heading)[:-1] + b',"predictions":'


class TableOperations:
    def __init__(self, find: Find, limits: Limits) -> None:
        self.find, self.limits = find, limits

    def train(self, table: Source, given: Given, progress: Progress = no_progress) -> Trained:
        request = FitRequest.parse(given)
        options = _without(given, "model", "promote", "append")
        live = self.find(request.model, None) if request.append else None
        model = glr_model.fit(
            table, append=live.model if live else None, limits=self.limits, progress=progress, **options
        )
        return Trained(request.model, model.to_bytes(), request.promote, live.file_id if live else None)

    def inspect(self, table: Source, given: Given) -> Inspection:
        InspectOptions.parse(given)
        return glr_model.inspect(table, limits=self.limits, **given)

    def inspect_csv(self, table: Source, given: Given) -> bytes:
        InspectOptions.parse(given)
        return glr_model.inspect_csv(table, limits=self.limits, **given)

    def compare(self, table: Source, given: Given, progress: Progress = no_progress) -> Comparison:
        CompareOptions.parse(given)
        return glr_model.compare(table, limits=self.limits, progress=progress, **given)

    def degrees(self, table: Source, given: Given) -> Mapping[str, Any]:
        # Here, since it loads SciPy.
        from glr_model.comparison.degrees import DegreesOptions, degrees

        DegreesOptions.parse(given)
        return degrees(table, limits=self.limits, **given)

    def report(self, name: str, version: int | None = None) -> Document:
        loaded = self.find(name, version)
        page = render_report(loaded.model, name, loaded.version, loaded.fitted_at)
        return Document(loaded.version, page.encode(errors="replace"))

    def predict(self, table: Source, given: Given) -> Answer:
        request = PredictRequest.parse(given)
        return self.answer(self.find(request.model, request.version), table, request)

    def predict_in_blocks(self, table: Source, given: Given) -> Iterator[Answer]:
        request = PredictRequest.parse(given)
        loaded = self.find(request.model, request.version)
        for block in answer_in_blocks(loaded.model, table, request, self.limits):
            yield Answer(loaded.name, loaded.version, block)

    def reply_size(self, loaded: Loaded, rows: int, request: PredictRequest) -> int:
        """In values, roughly."""
        return rows * values_per_row(loaded.model, request)

    def answer(self, loaded: Loaded, table: Source, request: PredictRequest) -> Answer:
        return Answer(loaded.name, loaded.version, loaded.model.answer(table, request, self.limits))

    def evaluate(self, table: Source, given: Given) -> ModelEvaluation:
        request = EvaluateRequest.parse(given)
        loaded = self.find(request.model, request.version)
        other = None if request.against is None else self.find(request.model, request.against).model
        options = _without(given, "model", "version", "against")
        evaluation = loaded.model.evaluate(table, against=other, limits=self.limits, **options)
        if request.against is not None:
            evaluation["against"]["version"] = request.against
        return {"model": loaded.name, "version": loaded.version, **evaluation}


def _without(given: Given, *names: str) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name not in names}
