"""Figures and tables, set out for reading."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .terminal import harmless

NO_FIGURE = "-"
# Wider than any table, so that a file or a pipe gets each row on one line.
_UNWRAPPED = 100_000


@dataclass(frozen=True)
class Grid:
    """A heading that starts with ">" is that of a right-aligned column."""

    headings: Sequence[str]
    rows: Iterable[Sequence[object]]


def amount(value: float | None) -> str:
    if value is None:
        return NO_FIGURE
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def figure(value: float | None, form: str) -> str:
    return NO_FIGURE if value is None else format(value, form)


def print_blocks(blocks: Iterable[str | Grid]) -> None:
    """Paragraphs and tables, a blank line apart. Empty ones are left out, and no text is read as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED)
    shown: list[Text | Table] = []
    for block in filter(None, blocks):
        if isinstance(block, str):
            shown.append(Text(harmless(block)))
            continue
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for heading in block.headings:
            # Folded, because a figure cut short would read as another figure.
            title = Text(harmless(heading.removeprefix(">")))
            table.add_column(title, justify="right" if heading.startswith(">") else "left", overflow="fold")
        for row in block.rows:
            table.add_row(*(Text(harmless(str(cell))) for cell in row))
        if table.rows:
            shown.append(table)
    for position, each in enumerate(shown):
        if position:
            console.line()
        console.print(each)
