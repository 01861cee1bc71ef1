"""A damaged store: what still works, and what `glr check` finds and repairs."""

import os
import shutil

import pytest

from service.errors import ModelDamaged, ModelNotFound
from tests.service.servers import Server, refusal
from tests.service.test_storage import opened, served


@pytest.fixture
def store(tmp_path, model_file):
    """Versions 1 to 3 of `homes`, each live in its turn."""
    for _ in range(3):
        opened(tmp_path / "store").add("homes", model_file)
    return tmp_path / "store"


def file_of(store, version):
    return store / f"models/homes/files/{opened(store).cache.fetch('homes', version)[0].file_id}.glr"


def record(store, number, kind="json"):
    return store / f"models/homes/records/{number:010}.{kind}"


def empty(path):
    path.write_bytes(b"")


def contents(store):
    return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


def repaired(store):
    """The model's versions and its live one, after a check that fails and changes nothing, and a repair."""
    before = contents(store)
    assert not opened(store).check()["ok"] and contents(store) == before
    assert opened(store).check(repair=True)["findings"]
    assert opened(store).check()["findings"] == []
    card = opened(store).card("homes")
    return card["versions"], card["live"]


@pytest.fixture(autouse=True)
def no_waiting_for_writers(monkeypatch):
    monkeypatch.setattr("service.storage.check._WRITING_SECONDS", 0)


def test_a_whole_store_has_no_findings(store):
    opened(store).delete("homes", 1)
    assert opened(store).check() == {"ok": True, "repaired": False, "models": 1, "versions": 2, "findings": []}


def test_a_version_that_is_whole_only_in_memory_is_not_trusted(store):
    operations = opened(store)
    assert served(operations, "homes") == 3 and operations.card("homes", 1)
    for version in (1, 3):
        empty(file_of(store, version))
    with pytest.raises(ModelDamaged):
        operations.promote("homes", 1)
    with pytest.raises(ModelDamaged, match="was not deleted"):
        operations.delete("homes", 2)
    operations.delete("homes", 1)
    operations.promote("homes", 2)
    assert served(opened(store), "homes") == 2


def test_the_api_rolls_back_from_a_damaged_live_version(store):
    empty(file_of(store, 3))
    with Server(store.parent) as server:
        assert "it has 1, 2, 3" in refusal(server.predict("homes"), 503, "model_damaged")
        assert server.get("/models").json()["models"] == [{"model": "homes", "live": 3, "versions": [1, 2, 3]}]
        assert server.put("/models/homes/live", json={"version": 2}).status_code == 200
        assert server.predict("homes").json()["version"] == 2


@pytest.mark.parametrize("damage", [empty, os.remove])
def test_a_records_copy_stands_in_for_it(store, model_file, damage):
    opened(store).promote("homes", 2)
    damage(record(store, 4))
    assert served(opened(store), "homes") == 2
    assert repaired(store) == ([1, 2, 3], 2)
    opened(store).add("homes", model_file)
    damage(record(store, 5))
    assert opened(store).add("homes", model_file)["versions"] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("damage", [empty, os.remove])
@pytest.mark.parametrize(("lost", "live"), [([3], 2), ([2, 3], 1), ([1, 2, 3], 3)])
def test_records_with_no_copies_are_rebuilt_from_the_files(store, model_file, damage, lost, live):
    files = [file_of(store, version) for version in (1, 2, 3)]
    for number, file in enumerate(files, 1):
        record(store, number, "copy").unlink()
        for path in (file, record(store, number)):
            os.utime(path, (1e9 + number, 1e9 + number))
    for number in lost:
        damage(record(store, number))
    assert repaired(store) == ([1, 2, 3], live)
    assert [file_of(store, version) for version in (1, 2, 3)] == files
    assert opened(store).add("homes", model_file)["version"] == 4


def test_a_damaged_version_is_set_aside_until_its_file_is_restored(store, model_file):
    path = file_of(store, 3)
    opened(store).add("homes", model_file, promote=False)
    path.write_bytes(model_file[:-1])
    assert repaired(store) == ([1, 2, 4], 2)
    assert path.read_bytes() == model_file[:-1]
    path.write_bytes(model_file)
    assert repaired(store) == ([1, 2, 3, 4], 2)


def test_what_a_crash_leaves_is_no_fault_and_a_deleted_version_stays_deleted(store, model_file):
    path = file_of(store, 1)
    opened(store).delete("homes", 1)
    for left in (path, path.with_stem("unfinished")):
        left.write_bytes(model_file)
    found = opened(store).check()
    assert found["ok"] and len(found["findings"]) == 2
    opened(store).check(repair=True)
    assert not path.exists() and opened(store).card("homes")["versions"] == [2, 3, 4]
    assert served(opened(store), "homes") == 3


def test_no_folder_is_one_that_some_disk_would_confuse_or_refuse(tmp_path, model_file):
    names = ["Boston", "boston", "BOSTON", "boston.", "con", "NUL", "com1.old", "console"]
    for name in names:
        assert opened(tmp_path).add(name, model_file)["versions"] == [1]
    assert [each["model"] for each in opened(tmp_path).models()["models"]] == sorted(names)
    folders = {path.name.lower().rstrip(".") for path in (tmp_path / "models").iterdir()}
    assert len(folders) == len(names) and not {"con", "nul", "com1"} & {name.split(".")[0] for name in folders}


def test_folders_under_such_plain_names_still_open(store, model_file):
    for name in ("Boston", "aux"):
        shutil.copytree(store / "models/homes", store / "models" / name)
        assert opened(store).add(name, model_file)["version"] == 4
    with pytest.raises(ModelNotFound):
        served(opened(store), "boston")
    assert opened(store).add("boston", model_file)["version"] == 1
    assert len({path.name.lower() for path in (store / "models").iterdir()}) == 4
