"""The command that verifies the store."""

from typing import Annotated

import typer

from ..operations import Operations
from . import views
from .layout import Grid
from .options import Call, command


@command()
def check_command(
    call: Call,
    repair: Annotated[bool, typer.Option("--repair", help="Mend what is found, from what is whole.")] = False,
) -> None:
    outcome = Operations(call.settings).check(repair=repair)
    views.show(call, outcome, _view)
    raise typer.Exit(not outcome["ok"])


def _view(outcome: views.Reply) -> views.Blocks:
    findings = outcome["findings"]
    yield Grid(
        ["Model", "Found", "Done" if outcome["repaired"] else "Repair"],
        [[each["model"], each["problem"], each["remedy"]] for each in findings],
    )
    if not outcome["ok"]:
        verdict = "The store is damaged. `glr check --repair` mends it as shown."
    elif findings and outcome["repaired"]:
        verdict = "The store is repaired."
    else:
        verdict = "Nothing is damaged." if outcome["models"] else "The store is empty. Is it the one that you meant?"
    yield f"{verdict} Models: {outcome['models']:,}. Whole versions: {outcome['versions']:,}."
