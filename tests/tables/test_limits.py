import gzip
import io
import json
import subprocess
import sys
import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glr_model.data.files.reading import read_table
from glr_model.data.files.source import check_json_depth
from glr_model.errors import InvalidTable, TooLarge
from glr_model.limits import Limits
from tests.tables.helpers import text, workbook, zipped

FRAME = pl.DataFrame({"town": ["Inverness", "Ayr", "Mull"], "price": [1, 2, 3]})
SIZES = {"max_rows": 3, "max_columns": 2, "max_cells": 6, "max_name_length": 5, "max_cell_length": 9}


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME.to_dicts(),
        FRAME.to_dict(as_series=False),
        text("A title\n" + FRAME.write_csv()),
        text(FRAME.write_json()),
        text(FRAME.write_ndjson()),
        parquet(FRAME),
        workbook(Sales=[FRAME.columns, *FRAME.rows()]),
    ],
    ids=["frame", "rows", "columns", "csv", "json", "json lines", "parquet", "workbook"],
)
def test_each_limit_is_exact_for_each_source(source, tmp_path):
    if isinstance(source, bytes):
        (tmp_path / "file").write_bytes(source)
        source = tmp_path / "file"
    for limit, size in SIZES.items():
        assert len(read_table(source, limits=Limits(**{limit: size}))) == 3
        with pytest.raises(TooLarge, match=limit):
            read_table(source, limits=Limits(**{limit: size - 1}))


def depth(value):
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(depth, value), default=0) if isinstance(value, list) else 0


TRICKY_TEXT = st.text('[]{}"\\a', max_size=5)


@given(st.recursive(TRICKY_TEXT, lambda inner: st.lists(inner) | st.dictionaries(TRICKY_TEXT, inner), max_leaves=8))
def test_json_depth_is_that_of_the_parsed_value(value):
    data = json.dumps([value]).encode()
    check_json_depth(data, Limits(max_json_depth=depth([value])))
    with pytest.raises(TooLarge, match="max_json_depth"):
        check_json_depth(data, Limits(max_json_depth=depth(value)))


def test_a_few_bytes_cannot_ask_for_a_huge_blank_table():
    names = [f"c{index}" for index in range(1500)]
    for source in (text(",".join(names) + "\n1" * 50_000), [dict.fromkeys(names, 1), *[{}] * 50_000]):
        with pytest.raises(InvalidTable, match="hardly any"):
            read_table(source, wanted=["c1"])


def altered_workbook(cells, strings=None):
    """A workbook whose sheet holds this XML."""
    with zipfile.ZipFile(io.BytesIO(workbook(Sales=[["price"]]).data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    return zipped(members | ({"xl/sharedStrings.xml": f"<sst><si><t>{strings}</t></si></sst>"} if strings else {}))


def oversized_files():
    """Each is past the limit that it is named for, with max_bytes at 32 MiB and the rest at their defaults."""
    corner = '<row r="1"><c r="A1"><v>1</v></c></row>'
    yield "max_bytes-gzip", gzip.compress(bytes(2**24), 1) * 60
    yield "max_bytes-workbook", altered_workbook(" " * 2**25)
    yield "max_bytes-far_cell", altered_workbook(f'{corner}<row r="99999"><c r="ZZ99999"><v>1</v></c></row>')
    yield "max_bytes-last_cell", altered_workbook(f'{corner}<row><c r="XFD1048576"><v>1</v></c></row>')
    yield "max_bytes-unplaced", altered_workbook(f'{corner}<row r="99999">{"<c><v>1</v></c>" * 900}</row>')
    reuse = "".join(f'<row><c r="A{row}" t="s"><v>0</v></c></row>' for row in range(1, 40_000))
    yield "max_bytes-shared_text", altered_workbook(reuse, "x" * 30_000)
    ones = pl.repeat(1, 1_000_000, dtype=pl.Int8, eager=True)
    yield "max_bytes-parquet", parquet(pl.DataFrame({f"c{index}": ones for index in range(8)}))
    yield "max_rows-parquet", parquet(pl.DataFrame({"a": pl.concat([ones] * 6)}))
    yield "max_rows-csv", b"a,b\n" + b"1,2\n" * 6_000_000
    yield "max_rows-json", b"[" + b"{}," * 6_000_000 + b"{}]"
    yield "max_rows-json_column", b'{"a": [' + b"1," * 6_000_000 + b"1]}"
    yield "max_columns-csv", b"a," * 6_000_000
    yield "max_json_depth-json", b"[" * 20_000_000
    yield "max_name_length-csv", b"a" * 20_000_000
    yield "max_cell_length-csv", b"a,b\n1," + b"x" * 20_000_000


UNDER_CAPS = """
import resource, sys, time
from pathlib import Path
from glr_model.errors import TooLarge
from glr_model.limits import Limits
from glr_model.data.files.formats import workbook
from glr_model.data.files.reading import read_table

resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for path in Path(sys.argv[1]).iterdir():
    start = time.process_time()
    try:
        read_table(path, limits=Limits(max_bytes=2**25))
        sys.exit(f"{path.name} was read")
    except TooLarge as error:
        assert path.name.split("-")[0] + " " in str(error), (path.name, error)
    assert time.process_time() - start < 1, path.name
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    assert peak < 350 * 1024, (path.name, peak)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_oversized_files_are_refused_within_a_second_and_little_memory(tmp_path):
    for name, data in oversized_files():
        (tmp_path / name).write_bytes(data)
    result = subprocess.run([sys.executable, "-c", UNDER_CAPS, tmp_path], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
