"""Finding the files at an address, and reading stretches of them, on disk or on S3."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

import polars as pl
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from ...errors import GLRError, InvalidTable, quoted
from .address import WILDCARD

_TABLE_NAME = re.compile(r".*\.(csv|tsv|parquet|pq|xlsx|xls|json|jsonl|ndjson)(\.gz)?", re.IGNORECASE)
# Hidden files, an open workbook's lock, and the markers and drafts that Spark and its kin leave behind.
_NOT_DATA = (".", "~$", "_")


@dataclass(frozen=True)
class File:
    address: str  # an absolute path, or s3://bucket/key
    size: int

    def read(self, start: int, stop: int) -> bytes:
        if not self.address.startswith("s3://"):
            return bytes(LocalStore().get_range(self.address, start=start, end=min(stop, self.size)))
        bucket, _, key = self.address.removeprefix("s3://").partition("/")
        return bytes(S3Store(bucket).get_range(key, start=start, end=min(stop, self.size)))

    def scan_parquet(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.address, glob=False, credential_provider=None)


@contextmanager
def blaming(address: str) -> Iterator[None]:
    """Makes any refusal name the file that caused it."""
    try:
        yield
    except GLRError as error:
        error.args = (f"In {quoted(address, 300)}: {error}",)
        raise
    except (OSError, BaseError, pl.exceptions.PolarsError) as error:
        raise InvalidTable(f"Cannot read {quoted(address, 300)}: {str(error).splitlines()[0]}") from None


def find_files(address: str) -> list[File]:
    """A glob's matches, or the tables in a folder and the folders below it; in order of name."""
    with blaming(address):
        files = _on_s3(address) if address.startswith("s3://") else _on_disk(address)
    if files := sorted((file for file in files if file.size), key=lambda file: file.address):
        return files
    raise InvalidTable(f"There is no CSV, Parquet or other table at {quoted(address, 300)}. Check the address.")


def _on_disk(address: str) -> list[File]:
    root = Path(address).expanduser()
    if root.is_dir():
        paths = [path for path in root.rglob("*") if _is_table(path.relative_to(root).as_posix())]
    else:
        paths = [Path(name) for name in glob.glob(str(root), recursive=True)]  # noqa: PTH207
    return [File(str(path.resolve()), path.stat().st_size) for path in paths if path.is_file()]


def _on_s3(address: str) -> list[File]:
    bucket, _, pattern = address.removeprefix("s3://").partition("/")
    store = S3Store(bucket)
    if wildcard := WILDCARD.search(pattern):
        listed = store.list(pattern[: wildcard.start()].rpartition("/")[0] or None).collect()
        found = [entry for entry in listed if fnmatchcase(entry["path"], pattern)]
    elif _TABLE_NAME.fullmatch(pattern) and not store.list(pattern).collect():
        found = [store.head(pattern)]
    else:
        listed = store.list(pattern or None).collect()
        found = [entry for entry in listed if _is_table(entry["path"].removeprefix(pattern))]
    return [File(f"s3://{bucket}/{entry['path']}", entry["size"]) for entry in found]


def _is_table(relative: str) -> bool:
    hidden = any(name.startswith(_NOT_DATA) for name in PurePosixPath(relative).parts)
    return not hidden and _TABLE_NAME.fullmatch(relative) is not None
