"""Tables that are many files, read a part at a time, so that memory does not grow with the rows."""

import os

from ...limits import Limits
from ...options import TableOptions
from ..files.source import Source
from ..register.prepare import prepare
from ..sales import Training
from .address import names_many_files


def prepare_any(source: Source, options: TableOptions, limits: Limits, *, auto: bool) -> Training:
    """`prepare`, for a folder, a glob or an s3:// address as well."""
    if not names_many_files(source):
        return prepare(source, options, limits, auto=auto)
    # This loads polars, which a table in memory does not need.
    from .training import prepare_files

    return prepare_files(os.fspath(source), options, limits, auto)
