"""The command that shows a model's price index."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import Field

from ..operations import Operations
from . import DEFAULT_PLOTS
from .layout import Grid
from .models import Choice
from .options import Call, command
from .terminal import check_output, say
from .views import Blocks, Reply, show


class IndexChoice(Choice):
    by: str | None = Field(None, description="A category, such as the zip, to give each level's own index.")


@command(IndexChoice)
def index_command(
    call: Call,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="[FILE]", help=f"Draw it in a .png, .svg or .pdf. [default: {DEFAULT_PLOTS['index']}]"),
    ] = None,
) -> None:
    choice = IndexChoice.parse(dict(call.fields))
    check_output(plot)
    index = Operations(call.settings).index(choice.model, choice.version, choice.by)
    if plot:
        from glr_model.comparison.index_plot import save_index_plot

        save_index_plot(index, plot)
        say(f"Drew the index in {plot}.")
    show(call, index, _view)


def _view(reply: Reply) -> Blocks:
    def cells(series: Reply, at: int) -> list[str]:
        return [f"{series['index'][at]:.1f}", f"{series['low'][at]:.1f} to {series['high'][at]:.1f}"]

    periods = reply["periods"]
    yield f"The price of a constant house, by version {reply['version']} of {reply['model']!r}. The last period is 100."
    yield Grid(["From", ">Index", ">90% band"], [[period, *cells(reply, at)] for at, period in enumerate(periods)])
    groups = sorted(reply.get("groups", {}).items(), key=lambda named: named[1]["index"][0])
    yield Grid(
        ["Group", f">Index at {periods[0]}", ">90% band", ">Change since"],
        [[level, *cells(series, 0), f"{100 / series['index'][0] - 1:+.1%}"] for level, series in groups],
    )
