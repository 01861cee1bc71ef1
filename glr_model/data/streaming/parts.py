"""Cutting a file into parts that each fit in memory and read as a table of their own."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from ...errors import InvalidTable
from ...limits import Limits
from ...options import TableOptions
from ...parallel import anywhere_in_order
from ...results import Notice
from ..files.reading import Table, read_table
from ..files.source import Upload, past_limit
from ..files.table import Text
from ..inference.epochs import with_plain_dates
from ..inference.roles import wanted_names
from .files import File, blaming, find_files

PART_CELLS = 4_000_000
PART_BYTES = 32 * 2**20
_HEAD_BYTES = 2**18
_MOST_TITLE_LINES = 50


@dataclass(frozen=True)
class Part:
    file: File
    options: TableOptions
    limits: Limits
    start: int  # in rows of a Parquet file, and in bytes of any other
    stop: int
    rows: int | None = None  # near enough to share out a sample; None if it takes parsing to tell
    is_parquet: bool = False
    header: bytes = b""

    @property
    def size(self) -> int:
        return self.stop - self.start

    def table(self) -> Table:
        with blaming(self.file.address):
            table = with_plain_dates(self._own_columns(), self.options)
        added = {
            name: Text(pl.repeat(cell, len(table), dtype=pl.String, eager=True))
            for name, cell in self.file.partition.items()
            if table.find(name) is None
        }
        return replace(table, columns={**table.columns, **added}) if added else table

    def _own_columns(self) -> Table:
        if self.is_parquet:
            frame = self.file.scan_parquet().slice(self.start, self.size).collect()
            return read_table(frame, limits=self.limits)
        if self.size > self.limits.max_bytes:
            raise past_limit("This kind of file is read whole, and it has more bytes", "max_bytes", self.limits)
        return self.parse(self.header + self.file.read(self.start, self.stop))

    def parse(self, data: bytes) -> Table:
        wanted = wanted_names(self.options, None)
        return read_table(Upload(data), wanted=wanted, options=self.options, limits=self.limits)


def cut(options: TableOptions, limits: Limits, file: File) -> list[Part]:
    """Parquet and plain CSV are cut up. Any other kind of file is one part."""
    whole = Part(file, options, limits, 0, file.size)
    with blaming(file.address):
        head = file.read(0, _HEAD_BYTES)
        if head.startswith(b"PAR1"):
            return _cut_parquet(whole)
        if file.size > PART_BYTES and (header := _header(whole, head)) is not None:
            return list(_cut_text(whole, header))
        return [whole]


def find_parts(address: str, options: TableOptions, limits: Limits) -> tuple[list[Part], list[Notice]]:
    """Those of every file at the address, and a warning of any files passed over."""
    files, skipped = find_files(address)
    return [part for parts in anywhere_in_order(partial(cut, options, limits), files) for part in parts], skipped


def _cut_parquet(whole: Part) -> list[Part]:
    scan = whole.file.scan_parquet()
    rows, size = scan.select(pl.len()).collect().item(), max(PART_CELLS // len(scan.collect_schema()), 1)
    return [
        replace(whole, start=start, stop=min(start + size, rows), rows=min(size, rows - start), is_parquet=True)
        for start in range(0, rows, size)
    ]


def _header(whole: Part, head: bytes) -> bytes | None:
    """The lines down to the column names, if the file is text that can be cut at a line feed."""
    if b"\0" in head or head.count(b"\n") < 3 or head.lstrip().startswith((b"{", b"[")):
        return None
    if whole.options.header is False:
        return b""
    head = head[: _last_record_end(head)]
    names, lines = whole.parse(head).names, head.splitlines(keepends=True)
    row = head[_last_record_end(head[:-1]) :]
    for count in range(1, _MOST_TITLE_LINES):
        with suppress(InvalidTable):
            # With one row beneath, since a header alone cannot be told from a title.
            if whole.parse(b"".join([*lines[:count], row])).names == names:
                return b"".join(lines[:count])
    return None


def _cut_text(whole: Part, header: bytes) -> Iterator[Part]:
    start, size = len(header), whole.file.size
    while start < size:
        block = whole.file.read(start, start + PART_BYTES)
        length = len(block) if start + len(block) == size else _last_record_end(block)
        yield replace(whole, start=start, stop=start + length, rows=block.count(b"\n", 0, length), header=header)
        start += length


def _last_record_end(block: bytes) -> int:
    """Just past the last line feed that is not inside quotes."""
    last = end = block.rfind(b"\n")
    if last < 0:
        raise InvalidTable(f"A line is longer than {PART_BYTES:,} bytes. Check that this is a CSV file.")
    quotes = block.count(b'"', 0, end)
    while quotes % 2 and last - end < _HEAD_BYTES and (before := block.rfind(b"\n", 0, end)) > 0:
        quotes, end = quotes - block.count(b'"', before, end), before
    # No cell is that long: the odd quote out was a stray one, such as an inch mark.
    return (last if quotes % 2 else end) + 1
