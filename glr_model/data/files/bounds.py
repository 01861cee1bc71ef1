"""Holding a table to the `Limits`, before it is parsed wherever that can be done."""

from collections.abc import Iterator

from ...errors import InvalidTable, TooLarge
from ...limits import Limits

BLOCK = 2**20
# Titles, the header, totals and notices are lines of a file, but not rows of its table.
SPARE_LINES = 100


def past_limit(what: str, limit: str, limits: Limits) -> TooLarge:
    """The refusal for `what`, such as "The table has more rows", which names the limit."""
    return TooLarge(
        f"{what} than the limit {limit} allows ({getattr(limits, limit):,}). "
        f"Send less, or raise the limit (the setting GLR_{limit.upper()})."
    )


def check_shape(rows: int, columns: int, limits: Limits) -> None:
    if rows > limits.max_rows:
        raise past_limit("The table has more rows", "max_rows", limits)
    if columns > limits.max_columns:
        raise past_limit("The table has more columns", "max_columns", limits)
    if max(rows, 0) * columns > limits.max_cells:
        raise past_limit("The table has more cells (rows × columns)", "max_cells", limits)


def check_unpacked(size: int, limits: Limits) -> None:
    if size > limits.max_bytes:
        raise past_limit("Unpacked, the file has more bytes", "max_bytes", limits)


def check_density(rows: int, columns: int, given: int) -> None:
    """Refuses a small input that would fill a huge table with blanks."""
    if rows * columns > 20 * given + 2_000_000:
        raise InvalidTable(
            f"The table has {columns:,} columns, but its {rows:,} rows give hardly any of them. "
            "Give every row the same columns."
        )


def outside_quotes(data: bytes, marks: bytes, first: int = 0) -> Iterator[bytes]:
    """Those of `marks` that stand outside double quotes, a block at a time."""
    others = bytes(set(range(256)) - {*marks, ord('"')})
    inside = False
    for start in range(first, len(data), BLOCK):
        # Dropping two adjacent quotes moves no mark into or out of a string.
        pieces = data[start : start + BLOCK].translate(None, others).replace(b'""', b"").split(b'"')
        yield b"".join(pieces[inside::2])
        inside ^= len(pieces) % 2 == 0
