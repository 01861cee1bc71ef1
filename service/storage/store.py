"""Named bytes in a local folder or an S3 bucket. A write is whole or absent, and durable once it returns."""

import errno
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import AlreadyExistsError, BaseError, GenericError
from obstore.store import LocalStore, S3Store

from ..errors import InvalidSetting, StoreFull, StoreUnavailable
from ..logs import log

STAGING = "staging"
_RESEND_SECONDS = 0.25


class Store:
    """Keys are paths with `/`. Any call may raise `StoreUnavailable`."""

    def __init__(self, location: str) -> None:
        self._folder: Path | None = None
        self._objects: LocalStore | S3Store
        try:
            if location.startswith("s3://"):
                self._objects = _bucket(location)
            elif re.match(r"\w+://", location):
                raise ValueError("it is neither a folder nor an s3:// address")
            else:
                self._folder = Path(location).expanduser().resolve()
                _make_folder(self._folder)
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
        self._put(key, data, replace=True)

    def create(self, key: str, data: bytes, *, secret: bool = False) -> bool:
        """Writes unless the key is taken. Of any number of racing callers, exactly one gets True."""
        if self._put(key, data, replace=False, secret=secret):
            return True
        # A write whose acknowledgement was lost is retried, and then collides with itself.
        return self.read(key) == data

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
        with self._reporting("written"):
            if self._folder is not None:
                return _write_file(self._folder, key, data, replace, 0o600 if secret else 0o666)
            # obstore does not retry a conditional write on a connection that the server has just closed.
            # `create` knows its own write again, so here it is safe to.
            deadline = time.monotonic() + _RESEND_SECONDS
            while True:
                try:
                    self._objects.put(key, data, mode="overwrite" if replace else "create", use_multipart=False)
                except AlreadyExistsError:
                    return False
                except GenericError:
                    if replace or time.monotonic() > deadline:
                        raise
                    time.sleep(_RESEND_SECONDS / 20)
                else:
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


def _bucket(url: str) -> S3Store:
    """Credentials, region and endpoint come from the usual AWS_* variables."""
    # The client's default is to retry for minutes, and a caller would rather have a prompt refusal.
    return S3Store.from_url(
        url,
        client_options={
            "connect_timeout": timedelta(seconds=2),
            "read_timeout": timedelta(seconds=10),
            # Given any of these options, obstore no longer reads this one's variable itself.
            "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1"),
        },
        retry_config={
            "max_retries": 3,
            "retry_timeout": timedelta(seconds=5),
            "backoff": {
                "init_backoff": timedelta(seconds=0.05),
                "max_backoff": timedelta(seconds=1),
                "base": 2,
            },
        },
    )


def _write_file(root: Path, key: str, data: bytes, replace: bool, permissions: int) -> bool:
    """obstore does not fsync, so after a power cut its file could exist and be empty."""
    staged, path = root / STAGING / secrets.token_hex(16), root / key
    _make_folder(staged.parent)
    _make_folder(path.parent)
    try:
        with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, permissions)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if replace:
            staged.replace(path)
        else:
            path.hardlink_to(staged)
    except FileExistsError:
        return False
    finally:
        staged.unlink(missing_ok=True)
    _sync_folder(path.parent)
    return True


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:500]
