"""The one way in: any source becomes a `Table`."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from ...errors import InvalidOption, InvalidTable, quoted
from ...limits import DEFAULT_LIMITS, Limits
from ...options import FileOptions
from .archives import XLS, ZIP, unpacked
from .bounds import BLOCK, past_limit
from .frames import from_memory
from .source import Source, Upload, is_file
from .table import Table

__all__ = ["Table", "read_table"]

_PARQUET = b"PAR1\x15"
# JSON under a comment is not valid, but it should be refused as JSON and not read as CSV.
_JSON = re.compile(rb'(?:(?://|/\*|```).*\n){0,20}\s*(?:\[\s*[\[{\]]|\{\s*["}])')
_NOT_A_TABLE = re.compile(rb"%PDF|\s*<(?:!doctype|html|\?xml|table)|(?:[^\x00]{0,400}\x00){4}", re.IGNORECASE)
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = (*_UNICODE, "cp1250", "cp1251", "cp1252", "cp1254", "cp932", "cp949", "gb18030", "big5hkscs")
_FORMATS = "Give CSV, TSV, Excel (.xlsx or .xls), Parquet, JSON or JSON Lines."


def read_table(
    source: Source,
    *,
    wanted: Sequence[str] = (),
    options: FileOptions | None = None,
    sheet: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Table:
    """`wanted` are column names that locate the header and the sheet; it is no error if some are absent."""
    if isinstance(source, Table):
        return source
    sheet = options.sheet if options else sheet
    if not is_file(source):
        _refuse_sheet(sheet)
        return from_memory(source, wanted, limits)

    # These load polars, which a server that only answers JSON never needs.
    from .formats import delimited, json_text, parquet, workbook

    data = unpacked(_file_bytes(source, limits), limits)
    if data.startswith((ZIP, XLS)):
        return workbook.read(data, wanted, sheet, limits)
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
