"""What is inside gzip and zip files, within the limit on bytes."""

import gzip
import io
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from ...errors import GLRError, InvalidTable
from ...limits import Limits
from .bounds import BLOCK, check_unpacked

GZIP, ZIP, XLS = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "content.xml"}


def unpacked(data: bytes, limits: Limits) -> bytes:
    """What is inside gzip, or a zip archive of one file. A workbook is a zip archive too, and stays one."""
    if data.startswith(GZIP):
        return _gunzipped(data, limits)
    if not data.startswith(ZIP):
        return data
    with _refusing_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            return data
    files = [file for name, file in members(data, limits).items() if not name.startswith("__MACOSX")]
    if len(files) != 1:
        raise InvalidTable(f"The file is an archive of {len(files)} files, not one table. Give the table alone.")
    return files[0]


def members(data: bytes, limits: Limits) -> dict[str, bytes]:
    """A zip archive's files. Never more than their declared sizes: one that is really larger fails its checksum."""
    files = {}
    with _refusing_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), limits)
        for member in archive.infolist():
            if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InvalidTable("The file has a password or an unusual compression. Save it without.")
            if not member.filename.endswith("/"):
                with archive.open(member) as file:
                    files[member.filename] = file.read(member.file_size + 1)
    return files


def _gunzipped(data: bytes, limits: Limits) -> bytes:
    """Measured before it is kept, so that a bomb costs no memory."""
    declared, packed = int.from_bytes(data[-4:], "little"), io.BytesIO(data)
    with _refusing_damage(), gzip.open(packed) as file:
        while file.read(BLOCK):
            # A file that was cut short declares nonsense, so its size is believed only at the rate seen so far.
            projected = file.tell() * len(data) // packed.tell()
            check_unpacked(max(file.tell(), min(declared, projected)), limits)
        file.seek(0)
        shutil.copyfileobj(file, kept := io.BytesIO(), BLOCK)
    return kept.getvalue()


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except GLRError:
        raise
    except (zipfile.BadZipFile, OSError, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError):
        raise InvalidTable("The file is damaged or cut short. Save or download it again.") from None
