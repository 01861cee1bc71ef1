"""Where output goes. Results go to standard output; messages and progress to standard error."""

import errno
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from glr_model.errors import GLRError, InvalidOption, InvalidRows, quoted

# Control characters could move the cursor or retitle the window, and the rest could reorder a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Users' text with whatever a terminal would obey spelt out, in a way that keeps JSON valid."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def say(message: str) -> None:
    typer.echo(harmless(message), err=True)


def write(data: bytes, output: Path | None = None) -> None:
    """A file or a pipe gets the very bytes."""
    if output is not None:
        output.write_bytes(data)
    else:
        typer.echo(harmless(data.decode()) if sys.stdout.isatty() else data, nl=False)


def write_json(reply: Any) -> None:
    from ..replies import to_json

    write(to_json(reply) + b"\n")


def check_output(output: Path | None, source: str | None = None) -> None:
    """Before the work rather than after it."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise InvalidOption(f"Cannot write {quoted(output, 200)}: its folder does not exist.")
    if source and output.is_file() and Path(source).is_file() and output.samefile(source):
        raise InvalidOption(f"{quoted(output, 200)} is the file being read. Give the output another name.")


@contextmanager
def refusals_reported(as_json: bool) -> Iterator[None]:
    """Ends the program with a message and status 1. With `as_json`, also with the HTTP error's body."""
    try:
        yield
    except GLRError as error:
        if as_json:
            from ..problems import problem_for

            write_json(problem_for(error))
        say(f"Error: {error}")
        for other in error.errors[1:] if isinstance(error, InvalidRows) else []:
            say(f"  {other['message']}" if other["row"] is None else f"  Row {other['row']}: {other['message']}")
    except OSError as error:
        # Typer ends quietly when a reader such as `head` has had enough.
        if error.errno == errno.EPIPE:
            raise
        say(f"Error: {error.strerror or error}{f': {quoted(error.filename, 200)}' if error.filename else ''}.")
    except MemoryError:
        say("Error: Out of memory. Use fewer rows or columns, or fit a folder of smaller files, which is streamed.")
    else:
        return
    sys.exit(1)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Drawn only on a terminal, and gone once the work is done."""
    if not sys.stderr.isatty():
        yield lambda share, step: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=harmless(step))
