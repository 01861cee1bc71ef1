"""Which sources are many files, and which files an address takes. A disk and a bucket follow the same rules."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from ..files.source import Source

WILDCARD = re.compile(r"[*?[]")
_PACKED = re.compile(r"\.gz$", re.IGNORECASE)
_EXTENSION = re.compile(r"\.([a-z]+)$", re.IGNORECASE)
_TABLE_EXTENSIONS = (
    "csv",
    "tsv",
    "parquet",
    "pq",
    "xlsx",
    "xls",
    "ods",
    "arrow",
    "arrows",
    "feather",
    "json",
    "jsonl",
    "ndjson",
)
_NOTES = re.compile(r"(readme|licen[cs]e|notice|copying|changelog|makefile|manifest)(\.\w+)?", re.IGNORECASE)
# Hidden files, an open workbook's lock, and the markers and drafts that Spark and its kin leave behind.
_HIDDEN = (".", "~$", "_")
_HIVE_BLANK = "__HIVE_DEFAULT_PARTITION__"


def names_many_files(source: Source) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    address, path = os.fspath(source), Path(source).expanduser()
    return address.startswith("s3://") or path.is_dir() or bool(WILDCARD.search(address) and not path.exists())


def split_pattern(names: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """The folders before the first wildcard, and the rest."""
    fixed = next((place for place, name in enumerate(names) if WILDCARD.search(name)), len(names))
    return names[:fixed], names[fixed:]


def matches(names: Sequence[str], pattern: Sequence[str]) -> bool:
    """`*` stays within one name, and `**` is any number of folders. A hidden name must be asked for as one."""
    if not names or not pattern:
        return not names and not pattern
    name, wanted = names[0], pattern[0]
    is_shown = not name.startswith(_HIDDEN) or wanted.startswith(_HIDDEN) or ("=" in name and name[0] == "_")
    if wanted == "**":
        return matches(names, pattern[1:] or ["*"]) or (is_shown and matches(names[1:], pattern))
    return is_shown and fnmatchcase(name, wanted) and matches(names[1:], pattern[1:])


def is_notes(name: str) -> bool:
    return _NOTES.fullmatch(name) is not None and extension(name) not in _TABLE_EXTENSIONS


def is_table(name: str) -> bool:
    """Hive and Athena give their parts no extension."""
    return extension(name) in ("", *_TABLE_EXTENSIONS)


def extension(name: str) -> str:
    found = _EXTENSION.search(_PACKED.sub("", name))
    return found[1].lower() if found else ""


def partition(folders: Sequence[str]) -> dict[str, str | None]:
    """The columns that a Hive layout keeps in its folders' names, as in `city=Boston/`."""
    pairs = (folder.partition("=") for folder in folders)
    return {
        unquote(name): None if cell == _HIVE_BLANK else unquote(cell) for name, sign, cell in pairs if name and sign
    }
