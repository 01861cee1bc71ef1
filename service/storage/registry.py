"""Each model's versions, as numbered records that are only ever added.

A change creates the next record, and the store lets only one writer create it, so changes need no
lock, even between machines. A file is written before the record that names it, so a version exists
whole or not at all.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from glr_model.errors import InvalidModelFile
from glr_model.limits import Limits
from glr_model.model.model import Model

from ..errors import ModelDamaged, StoreUnavailable, VersionIsLive
from ..options import checked_name
from .history import History, Record
from .names import folder_of, name_of
from .store import Store

# A file that no record names may be about to get one. After this long, its writer has died.
_ORPHAN_SECONDS = 3600
# The limits are for what users send. Lowering one must not lock away a model that is already stored.
_OWN_FILES = Limits(max_bytes=2**62)


class Superseded(Exception):
    """Another version went live while this one was being made from the last. It must be made again."""


def open_own_file(file: bytes) -> Model:
    return Model.from_bytes(file, limits=_OWN_FILES)


class Registry:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._histories: dict[str, History] = {}

    def names(self) -> list[str]:
        """Deleted models' names too: their records have no versions."""
        return sorted(set(filter(None, map(name_of, self._store.folders("models")))))

    def history(self, name: str) -> History:
        if history := self._histories.get(name):
            return history
        folders = self._store.folders("models")
        folder = folder_of(checked_name(name), folders)
        history = History(self._store, name, f"models/{folder}")
        # Only those that exist, so that asking for unknown names takes no memory.
        if folder in folders:
            self._histories[name] = history
        return history

    def record(self, name: str, known: Record | None = None) -> Record:
        return self.history(name).newest(known)

    def load(self, record: Record, version: int) -> tuple[bytes, Model]:
        """From the bytes that are in the store now."""
        file = self._store.read(self.history(record.model).file_key(record.files[version]))
        try:
            return file or b"", open_own_file(file or b"")
        except InvalidModelFile as error:
            raise ModelDamaged(
                f"The stored file of version {version} of {record.model!r} cannot be loaded. "
                f"{'It is missing.' if file is None else error} Promote another version (it has "
                f"{record.newest_versions}), fit again, or run `glr check --repair`."
            ) from None

    def add(self, name: str, data: bytes, *, promote: bool, extends: str | None = None) -> Record:
        """The new version is the returned record's `last_version`.

        `extends` is the id of the file that it was made from. If that is no longer live, nothing is added.
        """
        file = secrets.token_hex(8)
        key = self.history(name).file_key(file)
        self._store.write(key, data)

        def with_version(record: Record) -> Record:
            if extends and extends != record.files.get(record.live or 0):
                self._store.delete(key)
                raise Superseded
            version = record.last_version + 1
            return replace(
                record,
                live=version if promote else record.live,
                files=record.files | {version: file},
                last_version=version,
                times=record.times | {version: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"},
            )

        return self._change(name, with_version)[1]

    def promote(self, name: str, version: int) -> Record:
        return self._change(name, lambda record: replace(record, live=record.resolve(version)))[1]

    def delete(self, name: str, version: int | None) -> None:
        """One version, or for None the whole model."""

        def without(record: Record) -> Record:
            if version is None:
                if not record.set_aside:
                    record.must_exist()
                return replace(record, files={}, live=None, set_aside={})
            if record.resolve(version) == record.live:
                raise VersionIsLive(
                    f"Version {version} of {name!r} is live. Promote another first, or delete the whole model."
                )
            # The live version may be answering only from memory, and this one be the way back.
            if record.live and not self.is_whole(record, record.live) and self.is_whole(record, version):
                raise ModelDamaged(
                    f"Version {version} of {name!r} was not deleted, because the stored file of the live version, "
                    f"{record.live}, is damaged. Promote a whole version first, or run `glr check --repair`."
                )
            return replace(record, files={kept: file for kept, file in record.files.items() if kept != version})

        before, after = self._change(name, without)
        history, gone = self.history(name), _file_ids(before) - _file_ids(after)
        # The deletion already holds; `glr check` finds any file that cannot be removed now.
        with suppress(StoreUnavailable):
            for file, age in history.file_ages().items():
                if file in gone or (version is None and age > _ORPHAN_SECONDS):
                    self._store.delete(history.file_key(file))

    def is_whole(self, record: Record, version: int) -> bool:
        with suppress(ModelDamaged):
            self.load(record, version)
            return True
        return False

    def follow(self, before: Record, after: Record) -> Record | None:
        """Records `after` as the change that follows `before`, unless another change came first."""
        self._store.require_conditional_writes()
        times = {
            version: time
            for version, time in after.times.items()
            if version in after.files or version in after.set_aside
        }
        after = replace(after, number=before.number + 1, nonce=secrets.token_hex(8), times=times)
        return after if self.history(after.model).extend(after) else None

    def _change(self, name: str, change: Callable[[Record], Record]) -> tuple[Record, Record]:
        while True:
            before = self.record(name)
            if after := self.follow(before, change(before)):
                return before, after


def _file_ids(record: Record) -> set[str]:
    return {*record.files.values(), *record.set_aside.values()}
