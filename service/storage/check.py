"""Verifying every record and model file of a store, and rebuilding a model's state from what is whole."""

import time
from dataclasses import replace

from typing_extensions import TypedDict

from .history import Record
from .registry import Registry

# Ample time for a writer to follow its file with the record that names it.
_WRITING_SECONDS = 2


class Finding(TypedDict):
    """`fault` is false for what an interrupted call leaves behind, which does no harm."""

    model: str
    fault: bool
    problem: str
    remedy: str


class StoreCheck(TypedDict):
    """`ok` is whether the store is left without a fault."""

    ok: bool
    repaired: bool
    models: int
    versions: int
    findings: list[Finding]


def check_store(registry: Registry, *, repair: bool) -> StoreCheck:
    findings, counts = [], []
    for name in registry.names():
        survey = _Survey(registry, name)
        if survey.may_have_caught_a_write:
            time.sleep(_WRITING_SECONDS)
            survey = _Survey(registry, name)
        while repair and not survey.repair():
            survey = _Survey(registry, name)
        findings += survey.findings
        counts.append(len(survey.mended.files))
    ok = repair or not any(finding["fault"] for finding in findings)
    return StoreCheck(ok=ok, repaired=repair, models=sum(map(bool, counts)), versions=sum(counts), findings=findings)


class _Survey:
    """What is wrong with one model, and the record that would put it right. Only `repair` writes."""

    def __init__(self, registry: Registry, name: str) -> None:
        self._registry, self._history = registry, registry.history(name)
        self.findings: list[Finding] = []
        self.may_have_caught_a_write = False
        self._whole: list[Record] = []
        self._rewrites: list[Record] = []
        self._newest = Record(name)
        self._has_copies = False
        # Files first: then a version that is stored meanwhile cannot pass for one whose record is lost.
        ages = self._history.file_ages()
        for number in self._history.numbers():
            self._read(number)
        named = {file for record in self._whole for file in record.files.values()}
        held = self._newest.files | self._newest.set_aside
        self._deleted = sorted((ages.keys() & named) - set(held.values()))
        for file in self._deleted:
            self._note(f"{self._history.file_key(file)} is of a deleted version.", "Remove it.", fault=False)
        unnamed = {file: age for file, age in ages.items() if file not in named and file not in held.values()}
        self.mended = self._with_whole_live(self._with_found(self._with_only_whole(held), unnamed))

    def repair(self) -> bool:
        """False if the model has changed since it was surveyed."""
        if self.mended != self._newest and not self._registry.follow(self._newest, self.mended):
            return False
        for record in self._rewrites:
            self._history.rewrite(record)
        for file in self._deleted:
            self._history.store.delete(self._history.file_key(file))
        return True

    def _read(self, number: int) -> None:
        key, copy_key = self._history.keys(number)
        data, copy_data = self._history.store.read(key), self._history.store.read(copy_key)
        record, copy = self._history.parse(number, data), self._history.parse(number, copy_data)
        if whole := record or copy:
            self._whole.append(whole)
            self._has_copies |= copy is not None
        # One that is lost is filled in rather than removed, so that no writer can take its number again.
        self._newest = whole or replace(self._newest, number=number)
        if record is None:
            remedy = "Restore it from its copy." if copy else "Rebuild it from the earlier records and the files."
            self._note(f"{key} is {'missing' if data is None else 'damaged'}.", remedy)
        elif copy_data is not None and copy != record:
            self._note(f"{copy_key} is damaged.", "Copy the record again.")
        else:
            return
        self._rewrites.append(self._newest)

    def _with_only_whole(self, held: dict[int, str]) -> Record:
        record = replace(self._newest, files=held)
        whole = {version: file for version, file in held.items() if self._registry.is_whole(record, version)}
        for version, file in sorted(held.items()):
            if version in self._newest.files and version not in whole:
                problem = f"The file of version {version}, {self._history.file_key(file)}, is damaged or missing."
                self._note(problem, "Set the version aside, until its file is restored.")
            elif version in self._newest.set_aside and version in whole:
                self._note(f"Version {version} is set aside, but its file is whole.", "Bring the version back.")
        set_aside = {version: file for version, file in held.items() if version not in whole}
        return replace(record, files=whole, set_aside=set_aside)

    def _with_found(self, record: Record, unnamed: dict[str, float]) -> Record:
        """Files that no record names become versions. Those of the lost records get their old numbers."""
        last_whole = self._whole[-1].number if self._whole else 0
        ages = self._history.store.ages(f"{self._history.folder}/records") if unnamed else {}
        since = ages.get(self._history.keys(last_whole)[0], float("inf"))
        # Where records have copies, one that was removed would have been noticed.
        maybe_lost = last_whole != record.number or not self._has_copies
        for file in sorted(unnamed, key=lambda file: (unnamed[file] > since + _WRITING_SECONDS, -unnamed[file])):
            self.may_have_caught_a_write |= unnamed[file] < _WRITING_SECONDS
            version, key = record.last_version + 1, self._history.file_key(file)
            found = replace(record, files=record.files | {version: file}, last_version=version)
            if self._registry.is_whole(found, version):
                self._note(f"{key} is a model that no record names.", f"Keep it as version {version}.", maybe_lost)
                record = found
            else:
                self._note(f"{key} is damaged, and no record names it.", f"Set it aside as version {version}.")
                record = replace(record, set_aside=record.set_aside | {version: file}, last_version=version)
        return record

    def _with_whole_live(self, record: Record) -> Record:
        """A version that has been live was trusted, which one that was only stored may not be."""
        if record.live in record.files or (record.live is None and self._whole):
            return record
        trusted = [earlier.live for earlier in self._whole if earlier.live in record.files]
        live = trusted[-1] if trusted else max(record.files, default=None)
        if record.live or live:
            self._note("No whole version is live.", f"Make version {live} live." if live else "None is left.")
        return replace(record, live=live)

    def _note(self, problem: str, remedy: str, fault: bool = True) -> None:
        self.findings.append(Finding(model=self._history.model, fault=fault, problem=problem, remedy=remedy))
