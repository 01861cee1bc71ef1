"""A table in many files gives the model that it would in memory."""

import gzip
from collections import Counter
from functools import partialmethod

import numpy as np
import polars as pl
import pytest

import glr_model
from glr_model.data.streaming import parts, sampling
from glr_model.errors import InvalidOption, InvalidTable
from tests.support import made_up_sales, weights_of

OPTIONS = {"target": "price", "feature_map": {"kind": "polynomial", "degree": 2}, "target_transform": "log"}
CLUSTER = {"processes": False, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 1000)
    monkeypatch.setattr(parts, "PART_CELLS", 6000)
    monkeypatch.setattr(parts, "PART_BYTES", 20_000)


@pytest.fixture(scope="module")
def sales():
    columns = made_up_sales(6000)
    # What a sample is unlikely to hold: a zip code's only sale, the largest house, a sale with no price.
    columns["zip"][4321], columns["sqft"][4000], columns["price"][5000] = "60601", 9000, None
    return pl.DataFrame(columns)


@pytest.fixture(scope="module")
def folder(sales, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sales")
    sales[:2500].write_parquet(folder / "a.parquet")
    notes = pl.Series("notes", [f'sale {row}\nof a "fine" house,\n\nas seen' for row in range(3000)])
    (folder / "b.csv").write_text("Sale prices of 2024\n\n" + sales[2500:5500].with_columns(notes).write_csv())
    (folder / "more").mkdir()
    shouted = sales[5500:].rename(str.upper).select(pl.all().exclude("SQFT"), "SQFT")
    (folder / "more" / "c.csv.gz").write_bytes(gzip.compress(shouted.write_csv().encode()))
    for stray in ("_SUCCESS", ".b.csv", "readme.md"):
        (folder / stray).write_text("not sales")
    return folder


def assert_same_model(streamed, whole):
    assert weights_of(streamed) == pytest.approx(weights_of(whole), rel=1e-8)
    for fact in ("n_rows", "n_weights", "features", "excluded"):
        assert streamed.card[fact] == whole.card[fact]


def test_a_folder_of_mixed_files(folder, sales):
    streamed, whole = glr_model.fit(folder, **OPTIONS), glr_model.fit(sales, **OPTIONS)
    assert_same_model(streamed, whole)
    assert streamed.card["excluded"][0]["rows"] == [5000]
    assert streamed.card["held_out"]["n"] < 1200
    rare = [{"sqft": sqft, "beds": 3, "zip": "60601"} for sqft in (3000, 9000)]
    assert streamed.predict(rare).warnings == whole.predict(rare).warnings and 0 not in whole.predict(rare).warnings


def test_a_glob(folder, sales):
    assert_same_model(glr_model.fit(str(folder / "*.parquet"), **OPTIONS), glr_model.fit(sales[:2500], **OPTIONS))
    assert glr_model.inspect(str(folder / "**" / "*.gz"))["n_rows"] == 500


def test_auto_takes_its_weights_from_every_row(folder, sales):
    fresh = made_up_sales(3000, seed=1)
    streamed, whole = (glr_model.fit(table, target="price").predict(fresh).value for table in (folder, sales))
    sampled = glr_model.fit(sales[:1000], target="price").predict(fresh).value
    assert np.std(np.log(streamed / whole)) < 0.7 * np.std(np.log(sampled / whole))


@pytest.mark.parametrize("sample_rows", [500, 10_000])
def test_a_register_is_judged_as_it_would_be_in_one_file(tmp_path, monkeypatch, sample_rows):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", sample_rows)
    columns = made_up_sales(4000)
    columns["date"][1234], columns["sqft"][2345], columns["price"][3456] = "2104-05-01", 99999, 1
    sales = pl.DataFrame(columns).with_columns(deed_id=pl.format("D{}", pl.int_range(4000)))
    cellars = sales[::40].with_columns(sqft=pl.lit(60, pl.Int64), beds=pl.lit(0, pl.Int64))
    files = [
        pl.concat([some, cellars.filter(pl.col("deed_id").is_in(some["deed_id"].implode()))])
        for some in sales.iter_slices(800)
    ]
    # An export that overlaps the one before it, and one of a single row.
    files += [sales[3900:3950], pl.DataFrame(made_up_sales(1, seed=5)).with_columns(deed_id=pl.lit("E1"))]
    for number, file in enumerate(files):
        file.write_parquet(tmp_path / f"{number}.parquet")
    streamed, whole = (glr_model.inspect(table, target="price") for table in (tmp_path, pl.concat(files)))
    counts = {some["code"]: some["count"] for some in streamed["excluded"]}
    assert counts == {"below_floor": 1, "part_of_sale": 100, "duplicate": 50} and streamed["n_rows"] == 4000
    for facts in ("excluded", "warnings"):
        found, expected = (sorted((each["code"], each["rows"]) for each in card[facts]) for card in (streamed, whole))
        assert found == expected and found


def test_comparables_keep_their_row_numbers(folder, sales):
    model = glr_model.fit(folder, **OPTIONS, comparables=True)
    for sale in model.predict(sales[:1], comparables=20)[0]["comparables"]:
        assert sale["price"] == sales["price"][sale["row"]]


def test_a_dask_cluster_gives_the_same_weights(folder):
    from distributed import LocalCluster

    alone = glr_model.fit(folder, **OPTIONS)
    with LocalCluster(**CLUSTER, n_workers=2) as workers, glr_model.cluster(workers.scheduler_address):
        assert weights_of(glr_model.fit(folder, **OPTIONS)) == pytest.approx(weights_of(alone), rel=1e-10)
        assert workers.scheduler.n_tasks > 10


def test_a_cluster_with_no_workers_says_so(folder, monkeypatch):
    from distributed import LocalCluster
    from joblib._dask import DaskDistributedBackend

    waiting = partialmethod(DaskDistributedBackend.__init__, wait_for_workers_timeout=0.05)
    monkeypatch.setattr(DaskDistributedBackend, "__init__", waiting)
    with (
        LocalCluster(**CLUSTER, n_workers=0) as empty,
        pytest.raises(InvalidOption, match="has no workers"),
        glr_model.cluster(empty.scheduler_address),
    ):
        glr_model.fit(folder, **OPTIONS)


@pytest.mark.parametrize(("count", "passes"), [(600, 1), (6000, 3)])
def test_no_file_is_read_more_often_than_it_must_be(sales, tmp_path, monkeypatch, count, passes):
    for number, some in enumerate(sales[:count].iter_slices(200)):
        some.write_csv(tmp_path / f"{number:02}.csv")
    read, table = Counter(), parts.Part.table
    monkeypatch.setattr(parts.Part, "table", lambda part: (read.update([part.file.address]), table(part))[1])
    glr_model.fit(tmp_path, **OPTIONS)
    assert set(read.values()) == {passes}


@pytest.mark.parametrize("count", [400, 3000])
def test_hive_folders_are_columns(sales, tmp_path, count):
    cities = pl.Series("city", ["São Paulo", "A/B=C", None]).sample(count, with_replacement=True, seed=0)
    whole = (
        sales[:count].with_columns(cities).with_columns(pl.col("price") * pl.col("city").str.len_chars().fill_null(1))
    )
    whole.write_parquet(tmp_path, partition_by="city")
    for path in tmp_path.rglob("*.parquet"):
        # As Hive writes them: with no extension, and without the column.
        pl.read_parquet(path).drop("city").write_parquet(path.with_suffix(""))
        path.unlink()
    streamed, expected = (glr_model.fit(table, **OPTIONS).predict(whole[:50]).value for table in (tmp_path, whole))
    assert streamed == pytest.approx(expected, rel=1e-8)


def test_a_file_counts_once_and_one_passed_over_is_named(sales, tmp_path):
    (tmp_path / "2024").mkdir()
    sales[:100].write_csv(tmp_path / "2024" / "a.csv")
    sales[:100].write_csv(tmp_path / "b.dat")
    (tmp_path / "latest").symlink_to("2024")
    (tmp_path / "LICENSE").write_text("CC0")
    inspection = glr_model.inspect(tmp_path, target="price")
    (warning,) = inspection["warnings"]
    assert (inspection["n_rows"], warning["count"]) == (100, 1) and "b.dat" in warning["message"]


def test_a_malformed_cluster_address_is_a_bad_option():
    with pytest.raises(InvalidOption, match="No Dask scheduler"), glr_model.cluster("nonsense://127.0.0.1:1"):
        pass


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sqft,zip,date,price\n1850,02139,2024-01-05,500000\n", r"second\.csv.*'beds' is missing"),
        ("sqft;beds;zip;date;price\n1850;3;02139;2024-01-05;500.000,50\n", r"second\.csv.*'price' is spelled unlike"),
        ("PAR1 and no more", r"Cannot read .*second\.csv"),
    ],
)
def test_a_file_that_does_not_belong_is_named(sales, tmp_path, content, message):
    sales.write_csv(tmp_path / "first.csv")
    (tmp_path / "second.csv").write_text(content)
    with pytest.raises(InvalidTable, match=message):
        glr_model.fit(tmp_path, **OPTIONS)


def test_an_address_with_no_tables_says_so(tmp_path):
    for address in (tmp_path, str(tmp_path / "*.csv")):
        with pytest.raises(InvalidTable, match="There is no CSV"):
            glr_model.fit(address, target="price")
