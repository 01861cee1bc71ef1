"""Named bytes in a local folder or an S3 bucket. A write is whole or absent, and durable once it returns."""

import errno
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import AlreadyExistsError, BaseError, GenericError
from obstore.store import LocalStore, S3Store

from glr_model.data.s3 import open_bucket

from ..errors import InvalidSetting, StoreFull, StoreUnavailable
from ..logs import log
from .disk import make_folder, write_file

STAGING = "staging"
_ATTEMPTS = 8
_RESEND_SECONDS = 0.25
# The client's default is to retry for minutes, and a caller would rather have a prompt refusal.
_RETRIES = {
    "max_retries": 3,
    "retry_timeout": timedelta(seconds=5),
    "backoff": {"init_backoff": timedelta(seconds=0.05), "max_backoff": timedelta(seconds=1), "base": 2},
}


class Store:
    """Keys are paths with `/`. Any call may raise `StoreUnavailable`."""

    def __init__(self, location: str) -> None:
        self._folder: Path | None = None
        self._has_conditional_writes = False
        self._objects: LocalStore | S3Store
        try:
            if location.startswith("s3://"):
                self._objects = open_bucket(location, _RETRIES, connect_timeout="2s", read_timeout="10s")
            elif re.match(r"\w+://", location):
                raise ValueError("it is neither a folder nor an s3:// address")
            else:
                self._folder = Path(location).expanduser().resolve()
                make_folder(self._folder)
                self._objects = LocalStore(self._folder)
        except (OSError, ValueError, BaseError) as error:
            raise InvalidSetting(
                f"The store {location!r} cannot be opened: {_first_line(error)}. Set GLR_STORE or --store."
            ) from None

    def read(self, key: str) -> bytes | None:
        with self._reporting("read"):
            try:
                return bytes(self._objects.get(key).bytes())
            except FileNotFoundError:
                return None

    def write(self, key: str, data: bytes) -> None:
        with self._reporting("written"):
            self._put(key, data, replace=True)

    def create(self, key: str, data: bytes, *, secret: bool = False) -> bool:
        """Writes unless the key is taken. Of any number of racing callers, exactly one gets True."""
        deadline = time.monotonic() + _RESEND_SECONDS
        for attempt in range(_ATTEMPTS):
            with self._reporting("written"):
                try:
                    if self._put(key, data, replace=False, secret=secret):
                        return True
                    # A write whose acknowledgement was lost is sent again, and then collides with itself.
                    if (stored := self.read(key)) is not None:
                        return stored == data
                    # Nothing is there, so this was S3's 409: another write was under way, and may yet fail.
                except GenericError:
                    # obstore does not retry a conditional write on a connection that the server has just closed.
                    if time.monotonic() > deadline:
                        raise
            time.sleep(0.01 * 2**attempt)
        raise StoreUnavailable("The store cannot be written (writes keep conflicting). Try again.")

    def require_conditional_writes(self) -> None:
        """Where `create` overwrites, two writers would both be told that theirs is the next version."""
        if self._folder is not None or self._has_conditional_writes:
            return
        key = _draft_key()
        self.create(key, b"first")
        overwrites = self.create(key, b"second")
        with suppress(StoreUnavailable):
            self.delete(key)
        if overwrites:
            raise InvalidSetting(
                "The store's bucket ignores If-None-Match on a PUT, so versions could be lost. "
                "Set GLR_STORE to a folder, or to a bucket with conditional writes."
            )
        self._has_conditional_writes = True

    def delete(self, key: str) -> None:
        with self._reporting("written"), suppress(FileNotFoundError):
            self._objects.delete(key)

    def ages(self, folder: str) -> dict[str, float]:
        """Each key directly in `folder`, with the seconds since it was written."""
        with self._reporting("read"):
            found = self._objects.list_with_delimiter(folder)["objects"]
        return {entry["path"]: time.time() - entry["last_modified"].timestamp() for entry in found}

    def folders(self, folder: str) -> list[str]:
        with self._reporting("read"):
            found = self._objects.list_with_delimiter(folder)["common_prefixes"]
        return sorted(path.rpartition("/")[2] for path in found)

    def check(self) -> None:
        self.folders("keys")

    def _put(self, key: str, data: bytes, *, replace: bool, secret: bool = False) -> bool:
        if self._folder is not None:
            draft, permissions = self._folder / _draft_key(), 0o600 if secret else 0o666
            return write_file(self._folder / key, data, draft=draft, replace=replace, permissions=permissions)
        try:
            self._objects.put(key, data, mode="overwrite" if replace else "create", use_multipart=False)
        except AlreadyExistsError:
            if replace:
                raise
            return False
        return True

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            # A folder that has gone must not pass for an empty one, or numbers would be given again.
            if self._folder is not None:
                self._folder.stat()
            yield
        except (OSError, BaseError) as error:
            log("store_failed", "error", reason=_first_line(error))
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise StoreFull(
                    "The store's disk is full, so nothing was changed. Free some space, or delete old versions."
                ) from error
            reason = getattr(error, "strerror", None) or "it did not answer, or refused"
            raise StoreUnavailable(
                f"The store cannot be {action} ({reason}). Check GLR_STORE and its credentials, or try again."
            ) from error


def _draft_key() -> str:
    return f"{STAGING}/{secrets.token_hex(16)}"


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:500]
