"""The commands that take a table."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import glr_model
from glr_model.data.files.source import Source, Upload
from glr_model.options import CompareOptions, InspectOptions

from ..encoding import as_json_rows
from ..operations import Operations
from ..options import EvaluateRequest, FitRequest, PredictRequest
from ..submission import form_options
from ..table_operations import Answer, TableOperations
from . import DEFAULT_PLOTS, scores, views
from .options import Call, command
from .terminal import check_output, progress_bar, say, write

File = Annotated[str, typer.Argument(metavar="FILE", help="CSV, TSV, Excel, Parquet or JSON; - for standard input.")]


@command(InspectOptions)
def inspect_command(
    call: Call,
    file: File,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Also write the rows as CSV, with why each is excluded."),
    ] = None,
) -> None:
    check_output(output, file)
    operations, table, given = _without_store(call), _table(call, file), _given(call)
    views.show(call, operations.inspect(table, given), views.inspection)
    if output:
        write(operations.inspect_csv(table, given), output)


@command(FitRequest)
def fit_command(
    call: Call,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A table; or a folder, quoted glob or s3:// address of many.")
    ],
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", envvar="GLR_CLUSTER", help="A Dask scheduler to fit on.")
    ] = None,
) -> None:
    table, given, operations = _table(call, file), _given(call), Operations(call.settings)
    with progress_bar() as progress, glr_model.cluster(cluster) if cluster else nullcontext():
        card = operations.fit(table, given, progress)
    views.show(call, card, views.card)


@command(PredictRequest, without=["partial"])
def predict_command(
    call: Call,
    file: File,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")
    ] = None,
) -> None:
    check_output(output, file)
    operations, table, given = Operations(call.settings), _table(call, file), _given(call)
    if call.as_json:
        write(b"".join([*as_json_rows(operations.predict_in_blocks(table, given)), b"\n"]), output)
    else:
        answer = operations.predict(table, given)
        write(answer.predictions.to_csv(), output)
        say(_tally(answer))


@command(EvaluateRequest)
def evaluate_command(call: Call, file: File) -> None:
    views.show(call, Operations(call.settings).evaluate(_table(call, file), _given(call)), scores.evaluation)


@command(CompareOptions)
def compare_command(
    call: Call,
    file: File,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="[FILE]", help=f"Draw it in a .png, .svg or .pdf. [default: {DEFAULT_PLOTS['compare']}]"),
    ] = None,
) -> None:
    check_output(plot, file)
    if plot:
        from glr_model.comparison.plot import plot_format, save_plot

        plot_format(plot)
    table = _table(call, file)
    with progress_bar() as progress:
        comparison = _without_store(call).compare(table, _given(call), progress)
    views.show(call, comparison, scores.comparison)
    if plot:
        save_plot(comparison, plot)
        say(f"Drew the errors in {plot}.")


def _given(call: Call) -> dict[str, Any]:
    return form_options(call.fields, call.settings.limits)


def _table(call: Call, file: str) -> Source:
    # One byte past the limit is enough to be refused. A pipe can be read only once, so its bytes are kept.
    enough = call.settings.max_bytes + 1
    if file == "-":
        return Upload(sys.stdin.buffer.read(enough))
    if Path(file).is_fifo():
        with Path(file).open("rb") as pipe:
            return Upload(pipe.read(enough))
    return file


def _without_store(call: Call) -> TableOperations:
    """Opening the store would make its folder, which a command that stores nothing should not leave behind."""
    return TableOperations(lambda name, version: Operations(call.settings).find(name, version), call.settings.limits)


def _tally(answer: Answer) -> str:
    predictions = answer.predictions
    priced = np.count_nonzero(~np.isnan(predictions.value))
    parts = [
        f"Estimated {priced:,} of {len(predictions):,} rows with {answer.model!r}, version {answer.version}: "
        f"the {predictions.estimate}, and a {100 * predictions.level:g}% range."
    ]
    if predictions.as_of:
        parts.append(f"Sale date: {predictions.as_of}.")
    if predictions.age_days is not None:
        parts.append(f"The model's newest sale is {predictions.age_days:,} days old.")
    if warned := len(predictions.warnings):
        parts.append(f"The column `warnings` has a note on {warned:,}.")
    if predictions.errors:
        parts.append(f"The column `error` says why {len(predictions.errors):,} could not be estimated.")
    return "\n".join([" ".join(parts), *views.how_read(predictions.heading())])
