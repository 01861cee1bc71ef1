"""How the workers of one server tell each other, at no cost to a request, that the store has changed."""

import mmap
import secrets
from pathlib import Path

_SIZE = 8


class ChangeStamp:
    """Bytes in shared memory. What was read from the store under an older stamp may be out of date."""

    def __init__(self, shared_folder: Path | None = None) -> None:
        if shared_folder is None:
            self._memory = mmap.mmap(-1, _SIZE)
            return
        with (shared_folder / "change_stamp").open("a+b") as file:
            file.truncate(_SIZE)
            self._memory = mmap.mmap(file.fileno(), _SIZE)

    def read(self) -> bytes:
        return self._memory[:]

    def renew(self) -> None:
        # Random rather than counted, so that two workers renewing it at once need no lock.
        self._memory[:] = secrets.token_bytes(_SIZE)
