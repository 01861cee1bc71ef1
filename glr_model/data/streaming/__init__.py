"""Tables that are many files, read a part at a time, so that memory does not grow with the rows."""

import os
import re
from pathlib import Path

from ...limits import Limits
from ...options import TableOptions
from ..files.source import Source
from ..register.prepare import prepare
from ..sales import Training

WILDCARD = re.compile(r"[*?[]")


def prepare_any(source: Source, options: TableOptions, limits: Limits, *, floored: bool) -> Training:
    """`prepare`, for a folder, a glob or an s3:// address as well."""
    if isinstance(source, str | os.PathLike):
        address, path = os.fspath(source), Path(source).expanduser()
        if address.startswith("s3://") or path.is_dir() or (WILDCARD.search(address) and not path.exists()):
            from .training import prepare_files

            return prepare_files(address, options, limits, floored)
    return prepare(source, options, limits, floored=floored)
