"""Finding the files at an address, and reading stretches of them, on disk or on S3."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import polars as pl
from obstore.exceptions import BaseError
from obstore.store import S3Store

from ...errors import GLRError, InvalidTable, quoted
from ...results import Notice
from ..s3 import open_bucket, polars_options
from .address import is_notes, is_table, matches, partition, split_pattern

_S3 = "s3://"
# A file's names below the address's own folder, with its whole address and its size.
_Listed = tuple[Sequence[str], str, int]


@dataclass(frozen=True)
class File:
    address: str  # an absolute path, or s3://bucket/key
    size: int
    partition: dict[str, str | None] = field(default_factory=dict)

    def read(self, start: int, stop: int) -> bytes:
        stop = min(stop, self.size)
        if self.address.startswith(_S3):
            bucket, key = _bucket_and_key(self.address)
            return bytes(bucket.get_range(key, start=start, end=stop))
        with Path(self.address).open("rb") as file:
            file.seek(start)
            return file.read(stop - start)

    def scan_parquet(self) -> pl.LazyFrame:
        options = polars_options(_bucket_and_key(self.address)[0]) if self.address.startswith(_S3) else None
        return pl.scan_parquet(
            self.address, glob=False, hive_partitioning=False, storage_options=options, credential_provider=None
        )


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


def find_files(address: str) -> tuple[list[File], list[Notice]]:
    """A glob's matches, or the tables in a folder and below it, in order of name; and a warning of any passed over."""
    with blaming(address):
        pattern, listed = _on_s3(address) if address.startswith(_S3) else _on_disk(address)
    # By address, since links may lead to one file twice.
    files, skipped = {}, []
    for names, whole, size in sorted(listed, key=lambda entry: entry[1]):
        if not size or not matches(names, pattern or ["**"]) or is_notes(names[-1]):
            continue
        if pattern or is_table(names[-1]):
            files[whole] = File(whole, size, partition(names[:-1]))
        else:
            skipped.append("/".join(names))
    if not files:
        raise InvalidTable(f"There is no CSV, Parquet or other table at {quoted(address, 300)}. Check the address.")
    if not skipped:
        return list(files.values()), []
    message = f"Files that are not named as tables were skipped, such as {quoted(skipped[0])}. A glob takes any name."
    return list(files.values()), [Notice(code="skipped_files", message=message, count=len(skipped))]


def _on_disk(address: str) -> tuple[Sequence[str], list[_Listed]]:
    path = Path(address).expanduser()
    fixed, pattern = (path.parts, ()) if path.is_dir() else split_pattern(path.parts)
    root = Path(*fixed).resolve()
    names = map(Path, sorted(glob.glob("/".join(pattern) or "**", root_dir=root, recursive=True)))  # noqa: PTH207
    return pattern, [
        (name.parts, str(path), path.stat().st_size) for name in names if (path := (root / name).resolve()).is_file()
    ]


def _on_s3(address: str) -> tuple[Sequence[str], list[_Listed]]:
    bucket, key = _bucket_and_key(address)
    fixed, pattern = split_pattern([name for name in key.split("/") if name])
    entries = bucket.list("/".join(fixed) or None).collect()
    if fixed and not entries and not pattern:
        # No folder, so perhaps one file.
        with suppress(FileNotFoundError):
            return ["*"], [(["file"], address, bucket.head(key)["size"])]
    start = address.removesuffix(key).rstrip("/")
    return pattern, [
        (each["path"].split("/")[len(fixed) :], f"{start}/{each['path']}", each["size"]) for each in entries
    ]


def _bucket_and_key(address: str) -> tuple[S3Store, str]:
    name, _, key = address.removeprefix(_S3).partition("/")
    return _opened(name, frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))), key


@lru_cache(maxsize=4)
def _opened(bucket: str, settings: object) -> S3Store:
    """Kept for as long as the `settings` are the same, since finding credentials is slow."""
    try:
        return open_bucket(_S3 + bucket)
    except ValueError as error:
        raise InvalidTable(f"The bucket cannot be opened: {error}.") from None
