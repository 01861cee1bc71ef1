"""Zip archives, and what an .xlsx file (which is one) would take to load."""

import io
import re
import zipfile
from collections.abc import Iterator

from ....errors import InvalidTable
from ....limits import Limits
from ..bounds import BLOCK, SPARE_LINES, check_shape, check_unpacked

# The reader holds a sheet as a full rectangle of cells of this size, however few are filled.
CELL_BYTES = 32

_FILLED_CELL = re.compile(rb"""[<:]c\s(?:[^<>]*?\s)??r\s*=\s*["']([A-Za-z]{1,7})([0-9]{1,10})["'][^<>]*(?<!/)>""")
_UNPLACED_CELL = re.compile(rb"[<:]c(?:>|\s(?![^<>]*\br\s*=))")
_CELL = re.compile(rb"[<:]c[\s/>]")
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^<>]*?\sr\s*=\s*["']([0-9]{1,10}))?""")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
_STRING_USE = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>([0-9]{1,10})""")


def open_archive(data: bytes, limits: Limits) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (NotImplementedError, ValueError) as error:
        raise zipfile.BadZipFile from error
    check_unpacked(sum(member.file_size for member in archive.infolist()), limits)
    return archive


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Never more than the declared size: a member that is really larger fails its checksum."""
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidTable("The file has a password or an unusual compression. Save it without.")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except (NotImplementedError, ValueError, OverflowError) as error:
        raise zipfile.BadZipFile from error


def check_workbook(data: bytes, limits: Limits) -> None:
    """Refuses a workbook that is small on disk but not once loaded: far-flung cells, or reused long text."""
    with open_archive(data, limits) as archive:
        members = sorted(archive.infolist(), key=lambda member: "sharedstrings" not in member.filename.lower())
        lengths: list[int] = []
        text_bytes = 0
        for member in members:
            xml = read_member(archive, member)
            if "sharedstrings" in member.filename.lower():
                lengths = [len(string) for string in _SHARED_STRING.split(xml)[1:]]
            elif b"sheetData" in xml:
                for rows, columns in _extents(xml):
                    check_shape(rows - SPARE_LINES, columns - SPARE_LINES, limits)
                    check_unpacked(rows * columns * CELL_BYTES, limits)
                if max(lengths, default=0) * len(xml) > 20 * limits.max_bytes:
                    uses = (int(use[1]) for use in _STRING_USE.finditer(xml))
                    text_bytes += sum(lengths[use] for use in uses if use < len(lengths))
                    check_unpacked(text_bytes, limits)


def _extents(xml: bytes) -> Iterator[tuple[int, int]]:
    """The rows and columns that a sheet reaches, growing as more of it is seen."""
    rows = columns = start = 0
    while start < len(xml):
        end = xml.find(b"<", start + BLOCK) % (len(xml) + 1)
        if cells := _FILLED_CELL.findall(xml, start, end):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column_number, letters))
            yield rows, columns
        start = end
    if _UNPLACED_CELL.search(xml):
        # Cells need not say where they are: each then follows the one before.
        pieces, row, placed = _ROW.split(xml), 0, columns
        for number, content in zip(pieces[1::2], pieces[2::2], strict=True):
            row = int(number) if number else row + 1
            if count := len(_CELL.findall(content)):
                rows, columns = max(rows, row), max(columns, placed + count)
                yield rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
