"""Writing a file so that it outlasts a power cut. obstore does not flush, so its file could exist and be empty."""

import os
import sys
from contextlib import suppress
from pathlib import Path


def write_file(path: Path, data: bytes, *, draft: Path, replace: bool, permissions: int) -> bool:
    """False if the file exists and may not be replaced. `draft` is an unused path on the same disk."""
    make_folder(draft.parent)
    make_folder(path.parent)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, permissions)) as file:
            file.write(data)
            file.flush()
            _flush(file.fileno())
        if replace:
            draft.replace(path)
        else:
            path.hardlink_to(draft)
    except FileExistsError:
        return False
    finally:
        draft.unlink(missing_ok=True)
    _flush_folder(path.parent)
    return True


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _flush_folder(folder.parent)


def _flush_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def _flush(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # There, fsync leaves the bytes in the drive's own cache. A network disk may not know this call.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
