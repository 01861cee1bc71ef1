"""Everything that the service does, whatever the transport. Each returns the body of its HTTP response."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from glr_model.data.files.source import Source
from glr_model.model.model import Model
from glr_model.progress import Progress, no_progress
from glr_model.report.form import house_form
from glr_model.results import Period

from .errors import ModelDamaged, ModelNotFound, StoreUnavailable
from .options import checked_name
from .replies import Index, ModelCard, Models, ModelSummary, Weights
from .settings import Settings
from .storage.cache import ModelCache
from .storage.change_stamp import ChangeStamp
from .storage.check import StoreCheck, check_store
from .storage.history import Record
from .storage.keys import stored_key
from .storage.registry import Registry, Superseded, open_own_file
from .storage.store import Store
from .table_operations import Document, Given, TableOperations, Trained


class Operations(TableOperations):
    """A `version` of None is the live one. Every refusal is a `GLRError`."""

    def __init__(self, settings: Settings, shared_folder: Path | None = None) -> None:
        """`shared_folder` is common to the workers of one server."""
        self.store = Store(settings.store)
        self._registry = Registry(self.store)
        self._change_stamp = ChangeStamp(shared_folder)
        self.cache = ModelCache(self._registry, self._change_stamp, settings.cache_bytes)
        self.peek, self.refresh, self.check_store = self.cache.peek, self.cache.refresh, self.store.check
        self._periods: dict[tuple[str, int], Period | None] = {}
        super().__init__(self.cache.get, settings.limits)

    def fit(self, table: Source, given: Given, progress: Progress = no_progress) -> ModelCard:
        while True:
            if card := self.keep(self.train(table, given, progress)):
                return card

    def keep(self, trained: Trained) -> ModelCard | None:
        """None for an append whose live version has been replaced meanwhile: it must be trained again."""
        try:
            return self._add(trained.name, trained.file, open_own_file(trained.file), trained.promote, trained.extends)
        except Superseded:
            self._change_stamp.renew()
            return None

    def add(self, name: str, file: bytes, promote: bool = True) -> ModelCard:
        """Stores a model file as a new version, unless it would not load."""
        return self._add(checked_name(name), file, Model.from_bytes(file, limits=self.limits), promote)

    def promote(self, name: str, version: int) -> ModelCard:
        # From the store and not the cache, so that a damaged version never goes live.
        record = self._registry.record(name)
        file, model = self._registry.load(record, record.resolve(version))
        record = self._registry.promote(name, version)
        self._change_stamp.renew()
        self.cache.hold(record, version, file, model)
        return _card(record, version, model)

    def delete(self, name: str, version: int | None = None) -> None:
        """Here a `version` of None is the whole model."""
        self._registry.delete(name, version)
        self._change_stamp.renew()

    def check(self, *, repair: bool = False) -> StoreCheck:
        """Verifies every record and model file. With `repair`, mends what it finds."""
        return check_store(self._registry, repair=repair)

    def models(self) -> Models:
        summaries: list[ModelSummary] = []
        for name in self._registry.names():
            try:
                record = self._registry.record(name)
            except ModelDamaged as error:
                summaries.append({"model": name, "live": None, "versions": [], "error": str(error)})
                continue
            if record.files:
                summaries.append({"model": name, "live": record.live, "versions": record.versions})
        return {"models": summaries}

    def card(self, name: str, version: int | None = None) -> ModelCard:
        loaded, record = self.cache.fetch(name, version)
        return _card(record, loaded.version, loaded.model)

    def note_newest_sales(self) -> None:
        """Brings `newest_sales` up to date, as far as the store allows. A version is loaded for it only once."""
        with suppress(StoreUnavailable):
            live = {each["model"]: each["live"] for each in self.models()["models"] if each["live"]}
            periods = {key: period for key, period in self._periods.items() if live.get(key[0]) == key[1]}
            for name, version in live.items() - periods.keys():
                with suppress(ModelDamaged, ModelNotFound):
                    periods[name, version] = self.card(name, version)["period"]
            self._periods = periods

    @property
    def newest_sales(self) -> dict[str, str]:
        """The date of each live model's newest sale."""
        return {name: period["last"] for (name, _), period in self._periods.items() if period}

    def weights(self, name: str, version: int | None = None) -> Weights:
        loaded = self.find(name, version)
        return {"model": name, "version": loaded.version, "weights": loaded.model.weights()}

    def index(self, name: str, version: int | None = None, by: str | None = None) -> Index:
        loaded = self.find(name, version)
        return {"model": name, "version": loaded.version, **loaded.model.index(by)}

    def row_schema(self, name: str, version: int | None = None) -> dict[str, Any]:
        return self.find(name, version).model.row_schema()

    def house_form(self, name: str) -> Mapping[str, Any]:
        loaded = self.find(name, None)
        return {"model": name, "version": loaded.version, **house_form(loaded.model)}

    def file(self, name: str, version: int | None = None) -> Document:
        loaded, _ = self.cache.fetch(name, version)
        return Document(loaded.version, loaded.file)

    def has_loaded_model(self) -> bool:
        return len(self.cache) > 0

    def stored_key(self) -> str | None:
        return stored_key(self.store)

    def _add(self, name: str, file: bytes, model: Model, promote: bool, extends: str | None = None) -> ModelCard:
        record = self._registry.add(name, file, promote=promote, extends=extends)
        # Never after a failure: every worker's next prediction would wait on a store that is away.
        self._change_stamp.renew()
        self.cache.hold(record, record.last_version, file, model)
        return _card(record, record.last_version, model)


def _card(record: Record, version: int, model: Model) -> ModelCard:
    return {
        "model": record.model,
        "version": version,
        **model.card,
        "fitted_at": record.times.get(version),
        "live": record.live,
        "versions": record.versions,
    }
