"""The one way in: any source becomes a `Table`."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from ...errors import InvalidOption, InvalidTable, quoted
from ...limits import DEFAULT_LIMITS, Limits
from .bounds import BLOCK, check_unpacked, past_limit
from .frames import from_memory
from .source import Source, Upload, is_file
from .table import Table

__all__ = ["Table", "read_table"]

_GZIP, _ZIP, _XLS, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
# JSON under a comment is not valid, but it should be refused as JSON and not read as CSV.
_JSON = re.compile(rb'(?:(?://|/\*|```).*\n){0,20}\s*(?:\[\s*[\[{\]]|\{\s*["}])')
_NOT_A_TABLE = re.compile(rb"%PDF|\s*<(?:!doctype|html|\?xml|table)|(?:[^\x00]{0,400}\x00){4}", re.IGNORECASE)
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = (*_UNICODE, "cp1250", "cp1251", "cp1252", "cp1254", "cp932", "cp949", "gb18030", "big5hkscs")
_FORMATS = "Give CSV, TSV, Excel (.xlsx or .xls), Parquet, JSON or JSON Lines."


def read_table(
    source: Source, *, wanted: Sequence[str] = (), sheet: str | None = None, limits: Limits = DEFAULT_LIMITS
) -> Table:
    """`wanted` are column names that locate the header and the sheet; it is no error if some are absent."""
    if isinstance(source, Table):
        return source
    if not is_file(source):
        _refuse_sheet(sheet)
        return from_memory(source, wanted, limits)

    # These load polars, which a server that only answers JSON never needs.
    from .formats import delimited, json_text, parquet, workbook

    try:
        data = _unpacked(_file_bytes(source, limits), limits)
        if data.startswith((_ZIP, _XLS)):
            return workbook.read(data, wanted, sheet, limits)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InvalidTable("The file is damaged or cut short. Save or download it again.") from error
    _refuse_sheet(sheet)
    if data.startswith(_PARQUET):
        return parquet.read(data, wanted, limits, uploaded=isinstance(source, Upload))
    if _JSON.match(data):
        return json_text.read(_as_utf8(data), wanted, limits)
    delimited.check_size(data, limits)
    # DOS ended a file with Ctrl-Z.
    data = _as_utf8(data.removesuffix(b"\x1a"))
    if _NOT_A_TABLE.match(data):
        raise InvalidTable(f"The file is not a table. {_FORMATS}")
    return (json_text if _JSON.match(data) else delimited).read(data, wanted, limits)


def _refuse_sheet(sheet: str | None) -> None:
    if sheet is not None:
        raise InvalidOption("The option 'sheet' is for workbooks, and this table is not one. Leave it out.")


def _file_bytes(source: Source, limits: Limits) -> bytes:
    too_large = past_limit("The file has more bytes", "max_bytes", limits)
    if isinstance(source, Upload):
        data = source.data
    else:
        try:
            path = Path(source).expanduser()
            if path.stat().st_size > limits.max_bytes:
                raise too_large
            with path.open("rb") as file:
                # A pipe has no size to ask for.
                data = file.read() if path.is_file() else _drain(file, limits)
        except OSError as error:
            raise InvalidTable(f"Cannot read the file {quoted(source, 200)}: {error.strerror}.") from None
    if len(data) > limits.max_bytes:
        raise too_large
    return data


def _unpacked(data: bytes, limits: Limits) -> bytes:
    """What is inside gzip, or a zip archive of one file. A workbook is a zip archive too, and stays one."""
    if data.startswith(_GZIP):
        return _gunzipped(data, limits)
    if not data.startswith(_ZIP):
        return data
    from .formats.archive import open_archive, read_member

    with open_archive(data, limits) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return data
        files = [
            member
            for member in archive.infolist()
            if not member.filename.endswith("/") and not member.filename.startswith("__MACOSX")
        ]
        if len(files) != 1:
            raise InvalidTable(f"The file is an archive of {len(files)} files, not one table. {_FORMATS}")
        return read_member(archive, files[0])


def _gunzipped(data: bytes, limits: Limits) -> bytes:
    """Measured before it is kept, so that a bomb costs no memory."""
    declared, packed = int.from_bytes(data[-4:], "little"), io.BytesIO(data)
    with gzip.open(packed) as file:
        while file.read(BLOCK):
            # A file that was cut short declares nonsense, so its size is believed only at the rate seen so far.
            projected = file.tell() * len(data) // packed.tell()
            check_unpacked(max(file.tell(), min(declared, projected)), limits)
    return gzip.decompress(data)


def _drain(file: IO[bytes], limits: Limits) -> bytes:
    kept = io.BytesIO()
    while kept.tell() <= limits.max_bytes and (block := file.read(BLOCK)):
        kept.write(block)
    return kept.getvalue()


def _as_utf8(data: bytes) -> bytes:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True, include_encodings=_ENCODINGS)
    try:
        return data.decode(found["encoding"] or "").lstrip("\ufeff").encode()
    except (LookupError, UnicodeError):
        raise InvalidTable(f"The file is not a table. {_FORMATS}") from None
