"""The `glr` script: the service's operations on the same store, with no server."""

import gc
import io
import sys
from collections.abc import Callable
from importlib import import_module
from itertools import pairwise
from typing import Annotated

import typer

# Each command is the function NAME_command of a module, imported only to run it, so that `glr --help` is instant.
COMMANDS = {
    "serve": ("serving", "Serve the HTTP API and the web page."),
    "key": ("serving", "Print the key that the server asks for."),
    "inspect": ("tables", "Show which columns and rows a fit would use."),
    "fit": ("tables", "Fit a model to past sales, and store it."),
    "predict": ("tables", "Estimate each row of a file."),
    "evaluate": ("tables", "Score a model on sales whose prices are known."),
    "compare": ("tables", "Find which feature map suits the sales, and why."),
    "models": ("models", "List the models, or show one's card or weights."),
    "index": ("index", "Show how prices have moved, in the market and by area."),
    "report": ("models", "Write a model's report, as one HTML page."),
    "promote": ("models", "Make a version live, or roll back to it."),
    "delete": ("models", "Delete a model, or one of its versions."),
    "export": ("models", "Write a model's file."),
    "import": ("models", "Store a model file as a new version."),
    "check": ("check", "Verify the store, or repair it."),
}
DEFAULT_PLOTS = {"compare": "comparison.png", "index": "index.png"}


def main() -> None:
    # Importing makes many objects and no garbage. A command soon ends, and a server collects as usual once it is up.
    gc.set_threshold(100_000)
    # Where the locale has no "²", or no letter of a column's name, that is no reason to fail.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Rich's help takes longer to import than all the rest, and reads brackets in a message as markup.
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_overview)
    chosen = next((word for word in sys.argv[1:] if not word.startswith("-")), None)
    for name, (module, summary) in COMMANDS.items():
        app.command(name, help=summary)(_load(module, name) if name == chosen else lambda: None)
    app(_with_plot_named(sys.argv[1:], DEFAULT_PLOTS.get(chosen or "", "")))


def _with_plot_named(words: list[str], default: str) -> list[str]:
    """Typer has no options whose value may be left out."""
    return [
        f"--plot={default}" if word == "--plot" and following.startswith("-") else word
        for word, following in pairwise([*words, "-"])
    ]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"glr {version('glr-service')}")
        raise typer.Exit


def _overview(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """House-price estimates from your own sales. `glr COMMAND --help` lists a command's options."""


def _load(module: str, name: str) -> Callable[..., None]:
    from ..settings import Settings
    from ..threads import size_thread_pools
    from .terminal import refusals_reported

    # Before NumPy loads. The server does this itself, once it has read its --threads.
    if module != "serving":
        with refusals_reported(as_json=False):
            size_thread_pools(Settings.load().threads)
    return getattr(import_module(f".{module}", __name__), f"{name}_command")
