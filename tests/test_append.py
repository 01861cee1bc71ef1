"""Appending gives the model that a fit of all the sales would. The oracle is that fit, or NumPy's least squares."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import glr_model
from glr_model.data.files.formats import columnar
from glr_model.errors import InvalidOption, InvalidTable
from tests.service.servers import Server, refusal
from tests.service.test_storage import opened
from tests.support import made_up_sales

TESTS = Path(__file__).parent
LINEAR = {"target": "price", "feature_map": "linear", "comparables": True}
SALES = pl.DataFrame(made_up_sales(300))


@pytest.fixture(autouse=True)
def unrehearsed(monkeypatch):
    """The kept tables here are sound, and a rehearsal of each would take most of the time."""
    monkeypatch.setattr(columnar, "rehearse", lambda *_: None)


def stored(model):
    return glr_model.Model.from_bytes(model.to_bytes())


def saved(frame, path, style):
    if style == "european":
        frame = frame.with_columns(pl.col("date").str.to_date().dt.strftime("%d/%m/%Y"), pl.col("zip").cast(int))
        frame.rename(str.upper).write_csv(path, separator=";", decimal_comma=True)
    elif style == "american":
        prices = pl.Series("price", [f"${price:,}" for price in frame["price"]])
        frame.with_columns(prices, pl.col("date").str.to_date().dt.strftime("%m/%d/%Y")).write_csv(path)
    elif style == "parquet":
        frame.with_columns(pl.col("date").str.to_date()).write_parquet(path)
    else:
        return frame.to_dicts()
    return path


def test_auto_equals_a_fit_of_everything():
    # A column that was constant becomes a feature, and a row with no price stays counted.
    sales = SALES.with_columns(pool=pl.int_range(300) >= 260).with_columns(SALES["price"].clone().scatter(7, None))
    model = glr_model.fit(sales[:200], target="price", comparables=True, seed=3)
    model, whole = glr_model.fit(sales[180:], append=stored(model)), glr_model.fit(sales, target="price", seed=3)
    assert model.card["appended"] == {"added": 100, "repeated": 20}
    assert (model.predict(sales).value == whole.predict(sales).value).all()
    assert all(model.card[fact] == whole.card[fact] for fact in ("features", "excluded", "held_out"))


@pytest.mark.parametrize("first", ["european", "american", "parquet", "rows"])
def test_each_file_may_be_spelled_its_own_way(tmp_path, first):
    sales = SALES.with_columns(acres=(pl.col("sqft") % 997 + 1000) / 1000 + pl.int_range(300) % 2 / 16)
    model = glr_model.fit(saved(sales[:100], tmp_path / "first", first), **LINEAR)
    for week, style in enumerate(["rows", "american", "european", "parquet"]):
        overlapping = sales[80 + 50 * week : 150 + 50 * week]
        model = glr_model.fit(saved(overlapping, tmp_path / style, style), append=stored(model))
        assert model.card["appended"] == {"added": 50, "repeated": 20}
    numbers = sales.select("sqft", "beds", "acres", pl.col("date").str.to_date().cast(int) - 19_000)
    design = np.hstack([numbers, sales["zip"].to_dummies()])
    assert model.predict(sales).value == pytest.approx(design @ np.linalg.lstsq(design, sales["price"])[0], rel=1e-9)


def test_like_sales_are_two_if_their_ids_differ_or_one_file_holds_both():
    sales = SALES[:50].with_row_index("id", 1000).with_row_index("")
    model = glr_model.fit(sales, **LINEAR)
    renumbered = sales[40:].drop("").with_row_index("")
    twins = pl.concat([sales[:1], sales[:1]]).drop("", "id")
    assert (
        glr_model.fit(
            sales, append=glr_model.fit(sales[:20], append=glr_model.fit(sales[20:].drop("id"), **LINEAR))
        ).card["n_rows"]
        == 50
    )
    for new, added in [(renumbered, 0), (renumbered.with_columns(pl.col("id") + 100), 10), (twins, 1)]:
        assert glr_model.fit(new, append=model).card["n_rows"] == 50 + added


def test_a_folder_is_appended_and_a_column_that_was_left_out_is_not_kept(tmp_path):
    sales = SALES.with_columns(owner=pl.format("Owner number {}", pl.int_range(300)))
    sales[90:200].write_csv(tmp_path / "a.csv")
    sales[190:].write_parquet(tmp_path / "b.parquet")
    model = glr_model.fit(tmp_path, append=glr_model.fit(sales[:100], **LINEAR, ignore=["owner"]))
    assert model.card["appended"] == {"added": 200, "repeated": 20}
    assert pl.read_parquet(model.table.parquet.tobytes())["owner"].null_count() == 300


def test_a_workbook_that_counts_from_1904_keeps_its_dates(tmp_path):
    serials = SALES.with_columns((pl.col("date").str.to_date() - date(1904, 1, 1)).dt.total_days())
    with xlsxwriter.Workbook(tmp_path / "sales.xlsx", {"date_1904": True}) as workbook:
        serials[:200].write_excel(workbook)
    expected = glr_model.fit(SALES, **LINEAR).predict(SALES).value
    for first in (tmp_path / "sales.xlsx", tmp_path):
        model = glr_model.fit(SALES[150:], append=glr_model.fit(first, **LINEAR))
        assert model.predict(SALES).value == pytest.approx(expected, rel=1e-9)


def test_what_cannot_be_appended_says_why():
    model = glr_model.fit(SALES[:50], **LINEAR)
    assert glr_model.fit(SALES[50:], append=model, **LINEAR, description="May").card["description"] == "May"
    for table, options, error, message in [
        (
            SALES,
            {"append": glr_model.fit(SALES, **LINEAR | {"comparables": False})},
            InvalidOption,
            "Refit.*comparables",
        ),
        (SALES, {"append": glr_model.load(TESTS / "stored/format-1/auto.glr")}, InvalidOption, "Refit"),
        (SALES, {"append": True}, InvalidOption, "append=model"),
        (SALES, {"append": model, "target": "sqft"}, InvalidOption, "'target' is 'price'"),
        (SALES.rename({"sqft": "sq_ft"}), {"append": model}, InvalidTable, "'sqft'.*'sq_ft'"),
        (SALES.drop("price"), {"append": model}, InvalidTable, "'price'"),
        (SALES[:0], {"append": model}, InvalidTable, "no rows"),
        (SALES[:1].with_columns(date=pl.lit("01/02/2024")), {"append": model}, InvalidTable, "date_order"),
    ]:
        with pytest.raises(error, match=message):
            glr_model.fit(table, **options)


def test_an_append_that_is_overtaken_starts_again(tmp_path):
    first, second = opened(tmp_path), opened(tmp_path)
    first.fit(SALES[:100], LINEAR)
    second.card("default")
    first.fit(SALES[100:200], {"append": True})
    assert second.fit(SALES[200:], {"append": True})["n_rows"] == 300
    assert first.check()["findings"] == []


def test_appends_at_once_on_two_servers_lose_nothing(tmp_path):
    with Server(tmp_path / "one") as one, Server(tmp_path / "two", store=one.store) as two:
        refusal(one.post("/fit", json={"rows": SALES.to_dicts(), "append": True}), 404, "model_not_found")
        one.fit("default", SALES[:150].to_dict(as_series=False), comparables=True)

        def append(server, start):
            file = SALES[start : start + 50].write_csv().encode()
            return server.post("/fit", data={"append": "true"}, files={"file": file}).status_code

        with ThreadPoolExecutor(3) as threads:
            assert list(threads.map(append, [one, two, one], [150, 200, 250])) == [201] * 3
        model = glr_model.Model.from_bytes(two.get("/models/default/file").content)
    expected = glr_model.fit(SALES, **LINEAR)
    assert model.card["n_rows"] == 300
    assert model.predict(SALES).value == pytest.approx(expected.predict(SALES).value, rel=1e-9)
