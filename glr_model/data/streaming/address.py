"""Which sources are many files."""

import os
import re
from pathlib import Path

from ..files.source import Source

WILDCARD = re.compile(r"[*?[]")


def names_many_files(source: Source) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    address, path = os.fspath(source), Path(source).expanduser()
    return address.startswith("s3://") or path.is_dir() or bool(WILDCARD.search(address) and not path.exists())
