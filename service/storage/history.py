"""One model's folder in the store.

files/ID.glr             one version's model file
records/0000000007.json  the model's whole state after its seventh change
records/0000000007.copy  the same, read only if that one is damaged or gone
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError

from ..errors import ModelDamaged, ModelNotFound, StoreUnavailable
from .store import Store


@dataclass(frozen=True)
class Record:
    model: str
    number: int = 0
    live: int | None = None
    files: dict[int, str] = field(default_factory=dict)  # version → its file's id
    last_version: int = 0  # outlives deletions, so that no number is given twice
    # Tells apart two writers' records of the same change.
    nonce: str = ""
    # Like `files`, for versions that a repair found damaged. They return if their files are restored.
    set_aside: dict[int, str] = field(default_factory=dict)
    times: dict[int, str] = field(default_factory=dict)  # version → when it was stored, where that is known

    @property
    def versions(self) -> list[int]:
        return sorted(self.files)

    @property
    def newest_versions(self) -> str:
        return ", ".join(map(str, self.versions[-20:]))

    def resolve(self, version: int | None) -> int:
        """`version` if it exists, or for None the live one."""
        self.must_exist()
        chosen = self.live if version is None else version
        if chosen is not None and chosen in self.files:
            return chosen
        name, newest = self.model, self.newest_versions
        if chosen is None:
            raise ModelNotFound(f"The model {name!r} has no live version. Promote one, or name one of: {newest}.")
        raise ModelNotFound(f"The model {name!r} has no version {chosen}. It has: {newest}.")

    def must_exist(self) -> None:
        if not self.files:
            raise ModelNotFound(f"There is no model named {self.model!r}. Fit one, or give another name as `model`.")


_RECORD = TypeAdapter(Record)


@dataclass(frozen=True)
class History:
    store: Store
    model: str
    folder: str

    def newest(self, known: Record | None = None) -> Record:
        """Passing the last record seen saves listing them all."""
        if known and self.store.read(self.keys(known.number + 1)[0]) is None and self.read(known.number) == known:
            return known
        if not (numbers := self.numbers()):
            return Record(self.model)
        if record := self.read(numbers[-1]):
            return record
        raise ModelDamaged(f"The record {self.keys(numbers[-1])[0]} in the store is damaged. Run `glr check --repair`.")

    def numbers(self) -> list[int]:
        keys = self.store.ages(f"{self.folder}/records")
        return sorted({int(found[1]) for key in keys if (found := re.search(r"/(\d{10})\.(json|copy)$", key))})

    def read(self, number: int) -> Record | None:
        return next(filter(None, (self.parse(number, self.store.read(key)) for key in self.keys(number))), None)

    def parse(self, number: int, data: bytes | None) -> Record | None:
        with suppress(ValidationError):
            record = _RECORD.validate_json(data or b"")
            files = (*record.files.values(), *record.set_aside.values())
            if record.number == number and all(map(str.isalnum, files)) and record.live in (None, *record.files):
                return replace(record, model=self.model)
        return None

    def extend(self, record: Record) -> bool:
        """False if another writer took its number first."""
        (key, copy), data = self.keys(record.number), _RECORD.dump_json(record)
        if not self.store.create(key, data):
            return False
        # The change already holds, so it must not be reported as failed.
        with suppress(StoreUnavailable):
            self.store.write(copy, data)
        return True

    def rewrite(self, record: Record) -> None:
        for key in self.keys(record.number):
            self.store.write(key, _RECORD.dump_json(record))

    def keys(self, number: int) -> tuple[str, str]:
        stem = f"{self.folder}/records/{number:010}"
        return f"{stem}.json", f"{stem}.copy"

    def file_key(self, file_id: str) -> str:
        return f"{self.folder}/files/{file_id}.glr"

    def file_ages(self) -> dict[str, float]:
        """Each file's id, with the seconds since it was written."""
        ages = self.store.ages(f"{self.folder}/files")
        return {found[1]: age for key, age in ages.items() if (found := re.search(r"/([0-9A-Za-z]+)\.glr$", key))}
