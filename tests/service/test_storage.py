"""The store and the cache, through the operations that the routes and the command line share."""

import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from glr_model import Model
from service.errors import InvalidSetting, ModelDamaged, StoreFull, StoreUnavailable
from service.operations import Operations
from service.settings import Settings
from service.storage.cache import SPARE_VERSIONS
from service.storage.store import Store
from tests.service.servers import HOUSE, SALES


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def opened(store, **settings):
    return Operations(Settings(store=str(store), **settings))


def served(operations, name):
    return operations.predict([HOUSE], {"model": name}).version


def test_racing_writers_get_distinct_versions(store, model_file):
    with ThreadPoolExecutor(8) as threads:
        cards = list(threads.map(lambda _: opened(store).add("raced", model_file), range(16)))
    assert sorted(card["version"] for card in cards) == opened(store).card("raced")["versions"] == list(range(1, 17))


def test_a_version_is_on_disk_before_it_is_acknowledged(store, model_file, monkeypatch):
    synced, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (synced.append(os.fstat(file).st_ino), fsync(file)))
    opened(store).add("safe", model_file)
    assert {path.stat().st_ino for path in [store, store / "models", *store.glob("models/**/*")]} <= set(synced)
    file, record = (max(store.glob(f"models/safe/{folder}/*")).stat().st_ino for folder in ("files", "records"))
    assert synced.index(file) < synced.index(record)


def test_macos_is_asked_to_empty_the_drives_cache(store, monkeypatch):
    flushed = []
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr("fcntl.fcntl", lambda file, command: flushed.append((os.fstat(file).st_ino, command)))
    Store(str(store)).write("record", b"first")
    assert {(path.stat().st_ino, 51) for path in (store, store / "record")} <= set(flushed)


@pytest.mark.parametrize("writes_that_fit", [0, 1])
def test_a_full_disk_changes_nothing(store, model_file, monkeypatch, writes_that_fit):
    operations, room = opened(store), iter(range(writes_that_fit))
    operations.add("full", model_file)

    def fsync(file):
        if stat.S_ISREG(os.fstat(file).st_mode) and next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(StoreFull, match="disk is full"):
        patch.setattr(os, "fsync", fsync)
        operations.add("full", model_file)
    assert served(operations, "full") == served(opened(store), "full") == 1
    assert not list(store.glob("staging/*"))
    assert operations.add("full", model_file)["versions"] == [1, 2]


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(path.read_bytes()[:500]), os.remove])
def test_a_damaged_file_spares_the_rest_and_cannot_go_live(store, model_file, damage):
    opened(store).add("hurt", model_file)
    (path,) = store.glob("models/hurt/files/*")
    damage(path)
    operations = opened(store)
    with pytest.raises(ModelDamaged, match="version 1 of 'hurt'"):
        served(operations, "hurt")
    operations.add("hurt", model_file)
    with pytest.raises(ModelDamaged):
        operations.promote("hurt", 1)
    operations.delete("hurt", 1)
    assert served(operations, "hurt") == 2


def test_a_damaged_record_spares_the_other_models(store, model_file):
    for name in ("hurt", "hurt", "well"):
        opened(store).add(name, model_file)
    for path in store.glob("models/hurt/records/*2.*"):
        path.write_text("{")
    operations = opened(store)
    with pytest.raises(ModelDamaged, match="glr check"):
        served(operations, "hurt")
    hurt, well = operations.models()["models"]
    assert "damaged" in hurt["error"] and well["live"] == served(operations, "well") == 1


def test_a_folder_that_has_gone_is_not_taken_for_an_empty_one(store, model_file):
    operations = opened(store)
    operations.add("kept", model_file)
    store.rename(store.with_name("elsewhere"))
    operations.cache.refresh()
    assert served(operations, "kept") == 1
    with pytest.raises(StoreUnavailable):
        operations.add("kept", model_file)
    assert operations.cache.peek("kept", None), "a failed write must not send predictions to the store"


def test_a_restored_backup_replaces_what_is_loaded(store, model_file):
    operations = opened(store)
    operations.add("restored", model_file)
    operations.add("restored", model_file)
    assert served(operations, "restored") == 2
    for path in store.glob("models/restored/records/*2.*"):
        path.unlink()
    operations.cache.refresh()
    assert served(operations, "restored") == 1


def test_the_least_recently_used_model_makes_room(store, model_file):
    size = Model.from_bytes(model_file).nbytes + len(model_file)
    operations = opened(store, cache_bytes=2 * size)
    for name in "abc":
        opened(store).add(name, model_file)
    for name in "abac":
        assert served(operations, name) == 1
    assert [name for name in "abc" if operations.cache.peek(name, None)] == ["a", "c"]


def test_refits_do_not_add_up_in_memory(store, model_file):
    operations = opened(store)
    for _ in range(SPARE_VERSIONS + 5):
        operations.add("refitted", model_file)
    assert len(operations.cache) == SPARE_VERSIONS + 1


def test_a_low_limit_on_bodies_does_not_lock_away_stored_models(store):
    opened(store, max_bytes=100).fit(SALES, {"target": "price", "feature_map": "linear"})
    assert served(opened(store, max_bytes=100), "default") == 1


def test_a_store_that_cannot_be_one_says_so(tmp_path):
    (tmp_path / "file").touch()
    for location in (tmp_path / "file", "ftp://models"):
        with pytest.raises(InvalidSetting, match="GLR_STORE"):
            opened(location)
