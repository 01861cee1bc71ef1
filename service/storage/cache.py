"""Loaded models, within a bound on memory, and which of them is live."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from glr_model.errors import GLRError
from glr_model.model.model import Model

from ..errors import ModelDamaged, StoreUnavailable
from ..heap import give_back_memory
from .change_stamp import ChangeStamp
from .history import Record
from .registry import Registry

SPARE_VERSIONS = 4


@dataclass
class Loaded:
    """One version, ready to answer."""

    name: str
    version: int
    file_id: str
    file: bytes
    model: Model
    fitted_at: str | None
    last_used: float = 0.0

    @property
    def size(self) -> int:
        return self.model.nbytes + len(self.file)


class ModelCache:
    def __init__(self, registry: Registry, change_stamp: ChangeStamp, most_bytes: int) -> None:
        self._registry, self._change_stamp, self._most_bytes = registry, change_stamp, most_bytes
        # Only of models that have a version loaded, each with the stamp under which it was read.
        self._records: dict[str, tuple[Record, bytes]] = {}
        self._loaded: dict[tuple[str, int | None], Loaded] = {}
        self._changing = threading.Lock()
        # Requests that arrive together for one model load it once, and seldom wait for another model.
        self._reading = [threading.RLock() for _ in range(64)]

    def __len__(self) -> int:
        return len(self._loaded)

    def peek(self, name: str, version: int | None) -> Loaded | None:
        """The version, or for None the live one, if that takes no visit to the store."""
        known = self._records.get(name)
        if known is None or known[1] != self._change_stamp.read():
            return None
        loaded = self._loaded.get((name, version or known[0].live))
        if loaded is not None:
            loaded.last_used = monotonic()
        return loaded

    def get(self, name: str, version: int | None) -> Loaded:
        if loaded := self.peek(name, version):
            return loaded
        with self._lock_for(name):
            return self.peek(name, version) or self.fetch(name, version)[0]

    def fetch(self, name: str, version: int | None) -> tuple[Loaded, Record]:
        """Like `get`, but asks the store what is current. While the store is away, what is loaded stands."""
        with self._lock_for(name):
            record, stamp = self._newest_record(name)
            try:
                loaded = self._load(record, record.resolve(version))
            except StoreUnavailable:
                raise
            except GLRError:
                self._adopt(record, stamp)
                raise
            loaded.last_used = monotonic()
            self._adopt(record, stamp, loaded)
            return loaded, record

    def hold(self, record: Record, version: int, file: bytes, model: Model) -> None:
        """Keeps a version that was just stored or checked, so that its first request need not load it."""
        loaded = Loaded(
            record.model, version, record.files[version], file, model, record.times.get(version), monotonic()
        )
        with self._lock_for(record.model):
            # Under no stamp, since a newer record may exist already: the first request checks.
            self._adopt(record, b"", loaded)

    def refresh(self) -> None:
        """Takes up what other replicas changed. A new live version is loaded before it is switched to."""
        for name, (known, _) in list(self._records.items()):
            with suppress(GLRError):
                if self._registry.record(name, known) is not known:
                    self.fetch(name, None)

    def _lock_for(self, name: str) -> "threading.RLock":
        return self._reading[hash(name) % len(self._reading)]

    def _newest_record(self, name: str) -> tuple[Record, bytes]:
        # Taken first, so that a change made during the read is noticed afterwards.
        stamp = self._change_stamp.read()
        known, _ = self._records.get(name, (None, None))
        try:
            return self._registry.record(name, known), stamp
        except StoreUnavailable:
            if known is None:
                raise
            return known, stamp

    def _load(self, record: Record, version: int) -> Loaded:
        name, file_id = record.model, record.files[version]
        loaded = self._loaded.get((name, version))
        if loaded is not None and loaded.file_id == file_id:
            return loaded
        try:
            return Loaded(name, version, file_id, *self._registry.load(record, version), record.times.get(version))
        except ModelDamaged:
            # It may have been deleted since the record was read.
            self._registry.record(name).resolve(version)
            raise

    def _adopt(self, record: Record, stamp: bytes, loaded: Loaded | None = None) -> None:
        with self._changing:
            held_before = set(self._loaded)
            for held in list(self._loaded.values()):
                if held.name == record.model and record.files.get(held.version) != held.file_id:
                    del self._loaded[held.name, held.version]
            if loaded is not None:
                self._loaded[loaded.name, loaded.version] = loaded
            self._records[record.model] = record, stamp
            self._evict(sparing=loaded)
            for name in self._records.keys() - {name for name, _ in self._loaded}:
                del self._records[name]
            dropped = held_before - self._loaded.keys()
        if dropped:
            # A model's parts refer to each other, and serving alone seldom sets off a full collection.
            give_back_memory()

    def _evict(self, sparing: Loaded | None) -> None:
        """Versions that are not live go first, and only a few stay, so that refits do not add up."""

        def is_live(held: Loaded) -> bool:
            return self._records[held.name][0].live == held.version

        others = [held for held in self._loaded.values() if held is not sparing]
        others.sort(key=lambda held: (is_live(held), held.last_used))
        surplus = sum(not is_live(held) for held in others) - SPARE_VERSIONS
        total = sum(held.size for held in self._loaded.values())
        for index, held in enumerate(others):
            if index >= surplus and total <= self._most_bytes:
                break
            total -= self._loaded.pop((held.name, held.version)).size
