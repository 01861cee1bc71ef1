"""The one way in: any source becomes a `Table`."""

import codecs
import io
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import IO

from ...errors import InvalidOption, InvalidTable, quoted
from ...limits import DEFAULT_LIMITS, Limits
from ...options import FileOptions
from .archives import XLS, ZIP, unpacked
from .bounds import BLOCK, past_limit
from .frames import from_memory
from .source import ReadSpec, Source, Upload, is_file
from .table import Table

__all__ = ["Table", "read_table"]

# JSON under a comment is not valid, but it should be refused as JSON and not read as CSV.
_JSON = re.compile(rb'(?:(?://|/\*|```).*\n){0,20}\s*(?:\[\s*[\[{\]]|\{\s*["}])')
_NOT_A_TABLE = re.compile(rb"%PDF|\s*<(?:!doctype|html|\?xml|table)|(?:[^\x00]{0,400}\x00){4}", re.IGNORECASE)
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = (*_UNICODE, "cp1250", "cp1251", "cp1252", "cp1254", "cp932", "cp949", "gb18030", "big5hkscs")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff][^\t\n\r,;]*")
_END_OF_A_CELL = re.compile(rb"[^\t\n\r,;]*\Z")
# chardet has no priors but the text that it is shown. This much settles a near tie for Western Europe.
_PRIOR = b"the price of the house in the town le prix de la maison il prezzo della casa nel comune di"
_NO_OPTIONS = FileOptions.model_construct()
_FORMATS = "Give CSV, TSV, a workbook (.xlsx, .xls or .ods), Parquet, Arrow, JSON or JSON Lines."


def read_table(
    source: Source,
    *,
    wanted: Sequence[str] = (),
    options: FileOptions | None = None,
    limits: Limits = DEFAULT_LIMITS,
    scoring: bool = False,
) -> Table:
    """`wanted` are column names that locate the header and the sheet; it is no error if some are absent.

    For `scoring`, a malformed line is a row with a problem, where otherwise it refuses the file.
    """
    if isinstance(source, Table):
        return source
    spec = ReadSpec(wanted, options or _NO_OPTIONS, limits, scoring)
    if not is_file(source):
        _refuse_options(spec.options)
        return from_memory(source, wanted, limits)

    # These load polars, which a server that only answers JSON never needs.
    from .formats import columnar, delimited, json_text, workbook

    data = unpacked(_file_bytes(source, limits), limits)
    if data.startswith((ZIP, XLS)):
        return workbook.read(data, spec)
    if data.startswith(columnar.STARTS):
        _refuse_options(spec.options)
        return columnar.read(data, spec, uploaded=isinstance(source, Upload))
    # DOS ended a file with Ctrl-Z.
    data, encoding = _as_utf8(data.removesuffix(b"\x1a"), spec.options.encoding)
    if _NOT_A_TABLE.match(data):
        raise InvalidTable(f"The file is not a table. {_FORMATS}")
    is_json = bool(_JSON.match(data))
    _refuse_options(spec.options, has_lines=not is_json)
    table = (json_text if is_json else delimited).read(data, spec)
    table.read["encoding"] = encoding
    return table


def _refuse_options(options: FileOptions, has_lines: bool = False) -> None:
    if options.sheet is not None:
        raise InvalidOption("The option 'sheet' is for workbooks, and this table is not one. Leave it out.")
    if options.header is False and not has_lines:
        raise InvalidOption("The option 'header' is for CSV and workbooks, and this table is neither. Leave it out.")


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


def _as_utf8(data: bytes, given: str | None) -> tuple[bytes, str]:
    """With the encoding that it was in."""
    # Text with NULs may be UTF-16, which cannot be cut at single bytes.
    may_be_wide = b"\0" in data[:BLOCK]
    if data.isascii() and not (given or may_be_wide):
        return data, "utf-8"
    import chardet

    found = given or chardet.detect(data if may_be_wide else _telling(data), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise InvalidTable(f"The file is not a table. {_FORMATS}")
    encoding = "utf-8" if found == "ascii" else codecs.lookup(found).name
    try:
        return data.decode(encoding).lstrip("\ufeff").encode(), encoding
    except UnicodeError:
        raise InvalidTable(
            f"The file is not text in {encoding}. Name its encoding with the option 'encoding'."
        ) from None


def _telling(data: bytes) -> bytes:
    """What chardet is shown. It is made for prose: figures, and one town many times over, lead it astray."""
    found = islice(_BEYOND_ASCII.finditer(data), 2000)
    cells = (_END_OF_A_CELL.findall(data, max(each.start() - 20, 0), each.start())[0] + each[0] for each in found)
    return b" ".join([*dict.fromkeys(cells), _PRIOR])
