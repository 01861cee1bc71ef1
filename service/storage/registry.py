"""Each model's versions, as numbered records that are only ever added.

    models/NAME/files/ID.glr             one version's model file
    models/NAME/records/0000000007.json  the model's whole state after its seventh change

A change creates the next record, and the store lets only one writer create it, so changes need no
lock, even between machines. A file is written before the record that names it, so a version exists
whole or not at all.
"""

import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError

from ..errors import ModelDamaged, ModelNotFound, StoreUnavailable, VersionIsLive
from ..options import NAME_PATTERN, checked_name
from .store import Store

# A file that no record names may be about to get one. After this long, its writer has died.
_ORPHAN_SECONDS = 3600


@dataclass(frozen=True)
class Record:
    model: str
    number: int = 0
    live: int | None = None
    files: dict[int, str] = field(default_factory=dict)  # version → its file's id
    last_version: int = 0  # outlives deletions, so that no number is given twice
    # Tells apart two writers' records of the same change.
    nonce: str = ""

    @property
    def versions(self) -> list[int]:
        return sorted(self.files)

    def resolve(self, version: int | None) -> int:
        """`version` if it exists, or for None the live one."""
        self.must_exist()
        chosen = self.live if version is None else version
        if chosen is not None and chosen in self.files:
            return chosen
        newest = ", ".join(map(str, self.versions[-20:]))
        if chosen is None:
            raise ModelNotFound(f"The model {self.model!r} has no live version. Promote one, or name one of: {newest}.")
        raise ModelNotFound(f"The model {self.model!r} has no version {chosen}. It has: {newest}.")

    def must_exist(self) -> None:
        if not self.files:
            raise ModelNotFound(f"There is no model named {self.model!r}. Fit one, or give another name as `model`.")


_RECORD = TypeAdapter(Record)


class Registry:
    def __init__(self, store: Store) -> None:
        self._store = store

    def names(self) -> list[str]:
        """Deleted models' names too: their records have no versions."""
        return [name for name in self._store.folders("models") if re.fullmatch(NAME_PATTERN, name)]

    def record(self, name: str, known: Record | None = None) -> Record:
        """The newest record. Passing the last one seen saves listing them all."""
        if known and self._read(name, known.number + 1) is None and self._read(name, known.number) == known:
            return known
        keys = self._store.ages(f"models/{checked_name(name)}/records")
        numbers = [int(found[1]) for key in keys if (found := re.search(r"/(\d{10})\.json$", key))]
        return (self._read(name, max(numbers)) if numbers else None) or Record(name)

    def file(self, record: Record, version: int) -> bytes | None:
        return self._store.read(_file_key(record.model, record.files[version]))

    def add(self, name: str, data: bytes, *, promote: bool) -> Record:
        """The new version is the returned record's `last_version`."""
        file = secrets.token_hex(8)
        self._store.write(_file_key(checked_name(name), file), data)

        def with_version(record: Record) -> Record:
            version = record.last_version + 1
            live = version if promote else record.live
            return replace(record, files=record.files | {version: file}, last_version=version, live=live)

        return self._change(name, with_version)[1]

    def promote(self, name: str, version: int) -> Record:
        return self._change(name, lambda record: replace(record, live=record.resolve(version)))[1]

    def delete(self, name: str, version: int | None) -> None:
        """One version, or for None the whole model."""

        def without(record: Record) -> Record:
            record.must_exist()
            if version is None:
                return replace(record, files={}, live=None)
            if record.resolve(version) == record.live:
                raise VersionIsLive(
                    f"Version {version} of {name!r} is live. Promote another first, or delete the whole model."
                )
            return replace(record, files={kept: file for kept, file in record.files.items() if kept != version})

        before, after = self._change(name, without)
        # The deletion already holds; files that cannot be removed now go with a later one.
        with suppress(StoreUnavailable):
            self._remove_files(before, after)

    def _remove_files(self, before: Record, after: Record) -> None:
        had, kept = ({_file_key(r.model, file) for file in r.files.values()} for r in (before, after))
        for key, age in self._store.ages(f"models/{after.model}/files").items():
            if key not in kept and (key in had or age > _ORPHAN_SECONDS):
                self._store.delete(key)

    def _change(self, name: str, change: Callable[[Record], Record]) -> tuple[Record, Record]:
        while True:
            before = self.record(name)
            after = replace(change(before), number=before.number + 1, nonce=secrets.token_hex(8))
            if self._store.create(_record_key(name, after.number), _RECORD.dump_json(after)):
                return before, after

    def _read(self, name: str, number: int) -> Record | None:
        key = _record_key(name, number)
        data = self._store.read(key)
        if data is None:
            return None
        with suppress(ValidationError):
            record = _RECORD.validate_json(data)
            if record.number == number and all(file.isalnum() for file in record.files.values()):
                return replace(record, model=name)
        raise ModelDamaged(f"The record {key} in the store is damaged. Restore it from a backup.")


def _file_key(name: str, file: str) -> str:
    return f"models/{name}/files/{file}.glr"


def _record_key(name: str, number: int) -> str:
    return f"models/{name}/records/{number:010}.json"
