"""CSV, TSV and their kin."""

import csv
import io
from collections.abc import Sequence
from itertools import islice

import charset_normalizer
import polars as pl

from ..errors import InvalidTable
from ..limits import Limits
from .header import ROWS_SEARCHED, find_header, named_columns, names_found
from .table import Table, Text


def from_delimited(data: bytes, wanted: Sequence[str], limits: Limits) -> Table:
    best = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if best is None:
        raise InvalidTable("The file is not a table.")
    text = str(best).replace("\r\n", "\n").replace("\r", "\n")
    heads = {
        s: list(islice(csv.reader(io.StringIO(text[: 2**17]), delimiter=s), ROWS_SEARCHED)) for s in ",;\t|"
    }
    at = {s: find_header(rows, wanted) for s, rows in heads.items()}
    separator = max(heads, key=lambda s: (names_found(heads[s][at[s]], wanted), len(heads[s][at[s]])))
    frame = pl.read_csv(text.encode(), separator=separator, skip_rows=at[separator], infer_schema=False)
    columns = [Text(series) for series in frame.get_columns()]
    return Table(named_columns(frame.columns, columns, wanted, limits), len(frame), separator)
