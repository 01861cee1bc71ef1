"""The commands on stored models."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from pydantic import Field

from glr_model.data.files.source import past_limit
from glr_model.options import Options

from ..operations import Operations
from ..options import DEFAULT_MODEL, ModelName, Promotion, Version
from ..table_operations import Document
from . import views
from .options import Call, command
from .terminal import check_output, say, write

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Default: standard output, or on a terminal a file here."),
]


class Choice(Options):
    model: ModelName = DEFAULT_MODEL
    version: Version | None = Field(None, description="Default: the live version.")


class NamedPromotion(Promotion):
    model: ModelName = DEFAULT_MODEL


class Deletion(Options):
    model: ModelName
    version: Version | None = Field(None, description="Default: every version.")


class Import(Options):
    model: ModelName = DEFAULT_MODEL
    promote: bool = Field(True, description="Make the new version the live one.")


@command(Choice)
def models_command(
    call: Call,
    weights: Annotated[bool, typer.Option("--weights", help="Show the weights rather than the card.")] = False,
) -> None:
    choice, operations = Choice.parse(dict(call.fields)), Operations(call.settings)
    if weights:
        views.show(call, operations.weights(choice.model, choice.version), views.weights)
    elif call.fields:
        views.show(call, operations.card(choice.model, choice.version), views.card)
    else:
        views.show(call, operations.models(), views.models)


@command(Choice, json=False)
def report_command(call: Call, output: Output = None) -> None:
    _write_version(call, output, "html", Operations.report)


@command(NamedPromotion)
def promote_command(call: Call) -> None:
    promotion = NamedPromotion.parse(dict(call.fields))
    card = Operations(call.settings).promote(promotion.model, promotion.version)
    views.show(call, card, lambda card: [f"Version {card['version']} of {card['model']!r} is live."])


@command(Deletion, json=False)
def delete_command(call: Call) -> None:
    deletion = Deletion.parse(dict(call.fields))
    Operations(call.settings).delete(deletion.model, deletion.version)
    say(f"Deleted {f'version {deletion.version}' if deletion.version else 'every version'} of {deletion.model!r}.")


@command(Choice, json=False)
def export_command(call: Call, output: Output = None) -> None:
    _write_version(call, output, "glr", Operations.file)


@command(Import)
def import_command(
    call: Call, file: Annotated[Path, typer.Argument(metavar="FILE", help="From `glr export` or `Model.save`.")]
) -> None:
    wanted, limits = Import.parse(dict(call.fields)), call.settings.limits
    if file.stat().st_size > limits.max_bytes:
        raise past_limit("The file has more bytes", "max_bytes", limits)
    views.show(call, Operations(call.settings).add(wanted.model, file.read_bytes(), wanted.promote), views.card)


def _write_version(call: Call, output: Path | None, suffix: str, operation: Callable[..., Document]) -> None:
    choice = Choice.parse(dict(call.fields))
    check_output(output)
    version, content = operation(Operations(call.settings), choice.model, choice.version)
    if output is None and sys.stdout.isatty():
        output = Path(f"{choice.model}-{version}.{suffix}")
    write(content, output)
    if output:
        say(f"Wrote {output}, for version {version} of {choice.model!r}.")
