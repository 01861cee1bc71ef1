"""A sale is not a row."""

import io

import numpy as np
import pandas as pd
import pytest

import glr_model
from glr_model.data.register.prepare import prepare
from glr_model.options import TableOptions
from tests.support import codes
from tests.tables.registers import CASES, HOUSE, excluded, features, inspected, register, stacked

SALES = register()
PARCELS = [f"{row // 7:03}-{row:04}" for row in range(300)]


def test_a_flat_and_its_cellar_are_one_sale_and_the_card_is_true():
    model = glr_model.fit(CASES / "rows_per_sale.csv", target="valeur_fonciere")
    card = model.card
    assert (card["n_rows"], card["group"]) == (30, "id_parcelle")
    assert excluded(card) == {"part_of_sale": list(range(1, 60, 2))}
    assert not {"id_mutation", "id_parcelle"} & features(card).keys()
    new = model.evaluate(CASES / "rows_per_sale.new.csv")["metrics"]
    assert 0.05 < card["held_out"]["mdape"] < 0.15 and 0.05 < new["mdape"] < 0.15


@pytest.mark.parametrize(
    ("case", "code", "rows", "extra"),
    [
        ("bulk_price", "several_dwellings", range(60, 74), {}),
        ("invalid_flag", "not_arms_length", range(15), {}),
        ("built_after_sale", "built_after_sale", range(10), {"year_built": 2025}),
    ],
)
def test_what_is_no_sale_of_one_house_is_excluded(case, code, rows, extra):
    path = CASES / f"{case}.csv"
    model = glr_model.fit(path, target="price")
    assert excluded(model.card) == {code: list(rows)}
    assert model.predict([HOUSE | extra]).value[0] == pytest.approx(405_000, rel=0.1)
    assert not inspected(path, keep_all=True)["excluded"]
    assert not glr_model.fit(path, target="price", feature_map="linear").card["excluded"]


@pytest.mark.parametrize("name", ["總價元", "price"])
def test_one_zero_among_prices_that_run_down_to_little(name):
    card = glr_model.fit(pd.read_csv(CASES / "one_zero.csv").rename(columns={"總價元": name}), target=name).card
    assert (excluded(card), card["target_transform"]) == ({"below_floor": [60]}, "log")


def test_a_few_large_buildings_do_not_make_a_good_model_a_bad_one():
    card = glr_model.fit(CASES / "false_alarm.csv", target="price").card
    assert "no_better_than_average" not in codes(card["warnings"]) and not card["excluded"]


def with_cellars(labels, size):
    flats = SALES.assign(rodzaj="lokal", **labels)
    return stacked(flats, flats[:80].assign(rodzaj="piwnica", sqft=size))


def recorded_twice(labels, days):
    first = SALES.assign(**labels)
    return stacked(first, first[:80].assign(date=first.date + pd.Timedelta(days=days)))


LABELS = [{}, {"akt": PARCELS}, {"번호": 1_130_000_007 + 7919 * np.arange(300)}, {"parcel_id": range(300)}]


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize(
    ("plant", "amount", "code"),
    [
        *((with_cellars, size, "part_of_sale") for size in (np.nan, 0, 80)),
        *((recorded_twice, days, "duplicate") for days in (0, 5, 40)),
    ],
)
def test_the_other_rows_of_a_deed_with_or_without_an_id(labels, plant, amount, code):
    table = plant(labels, amount)
    card = inspected(table)
    assert excluded(card) == {code: list(range(300, 380))}
    assert list(features(card)) == ["date", "area", "sqft", "lot"]
    # A named map keeps them all, and holds them out together.
    sales = prepare(table, TableOptions(target="price")).sales
    assert len(sales) == 380 and (sales.unit[300:] == sales.unit[:80]).all()
    assert len(set(sales.unit)) >= 295


def test_a_deed_for_two_dwellings_is_set_aside_whatever_its_price():
    table = SALES.assign(deed=PARCELS)
    table = stacked(table, table[:6].assign(sqft=table.sqft + 100))
    assert excluded(inspected(table)) == {"several_dwellings": [*range(6), *range(300, 306)]}


@pytest.mark.parametrize(("count", "identical"), [(2, False), (3, False), (25, False), (25, True)])
def test_flats_that_each_carry_their_deeds_total(count, identical):
    flats = stacked(*[SALES[:1]] * count).assign(area="East", sqft=1000 + (not identical) * 10 * np.arange(count))
    table = stacked(SALES, flats.assign(price=flats.sqft.sum() * 201))
    assert excluded(inspected(table)) == {"several_dwellings": list(range(300, 300 + count))}


def test_without_dates_a_deeds_total_is_a_pile_of_one_price():
    table = stacked(SALES, SALES[:25].assign(price=SALES.price[:25].sum())).drop(columns="date")
    assert excluded(inspected(table)) == {"placeholder_price": list(range(300, 325))}


def test_houses_that_share_a_round_price_and_a_day_are_each_a_sale():
    alike = SALES.sort_values("price", ignore_index=True)
    alike.loc[1::2, ["date", "price"]] = alike.loc[::2, ["date", "price"]].to_numpy()
    estate = stacked(*[SALES[:1]] * 12).assign(area="East", sqft=2000, price=400_000, lot=3000 + np.arange(12))
    assert not inspected(stacked(alike, estate))["excluded"]


def test_twins_on_their_own_parcels_are_two_sales():
    assert not inspected(stacked(SALES, SALES[:2]).assign(parcel=[*PARCELS, "A", "B"]))["excluded"]


def test_the_property_is_found_by_its_resales_and_a_street_is_not_taken_for_it():
    first = SALES.assign(działka=PARCELS, ulica=[f"ul. {row % 90}" for row in range(300)])
    again = first.assign(date=first.date + pd.Timedelta(days=700), price=first.price + 25_000)
    table = stacked(first, again).assign(akt=[f"A/{row}" for row in range(600)])
    training = prepare(table, TableOptions(target="price"), auto=True)
    assert (training.schema.rules.group, training.n_rows, len(set(training.sales.unit))) == ("działka", 600, 300)
    assert [feature.name for feature in training.schema.categorical] == ["area", "ulica"]
    assert training.take(np.array([301, 2])).labels["działka"] == PARCELS[1:3]
    assert set(training.labels) == {"działka", "akt"}


ODD = np.arange(300) < 45
TOKENS = np.random.default_rng(1).integers(10, 40, 300) * 1000


@pytest.mark.parametrize(
    ("name", "levels", "prices", "is_excluded"),
    [
        ("Qualified", ("U", "Q"), SALES.price / 2, True),
        ("arms_length", (0, 1), SALES.price * 0.6, True),
        ("invalid", ("X", None), SALES.price * 3, True),
        ("sale_type", ("Family", "Normal"), SALES.price / 2, True),
        ("有効", ("否", "是"), TOKENS, True),
        ("Qualified", ("U", "Q"), SALES.price, False),
        ("sale_condition", ("Abnormal", "Normal"), SALES.price * 0.9, False),
        ("market", ("Creuse", "Paris"), SALES.price / 8, False),
        ("use", ("Mobile home", "House"), SALES.price / 4, False),
    ],
)
def test_a_mark_counts_where_prices_bear_it_out(name, levels, prices, is_excluded):
    card = inspected(SALES.assign(**{name: np.where(ODD, *levels)}, price=np.where(ODD, prices, SALES.price)))
    assert excluded(card) == ({"not_arms_length": list(range(45))} if is_excluded else {})
    assert (name in features(card)) != is_excluded


def test_most_of_a_register_may_be_marked():
    bad = np.arange(300) >= 100
    table = SALES.assign(valid=np.where(bad, "N", "Y"), price=np.where(bad, TOKENS, SALES.price))
    assert inspected(table)["n_rows"] == 100 and excluded(inspected(table))["not_arms_length"][0] == 100


def test_plots_go_and_houses_bought_off_the_plan_stay():
    table = SALES.assign(建築年=1950 + np.arange(300) % 70)
    table.loc[:19, "建築年"] = 2026
    table.loc[:11, "price"] *= 0.2
    assert excluded(inspected(table)) == {"built_after_sale": list(range(12))}


@pytest.mark.parametrize("price", [9_999_999, 999_999, 10_000])
def test_a_cluster_of_placeholder_prices(price):
    card = inspected(SALES.assign(price=np.where(np.arange(300) < 12, price, SALES.price)))
    assert excluded(card) == {"placeholder_price": list(range(12))}


def test_prices_that_are_capped_or_very_round_are_no_placeholders():
    for prices in (SALES.price.clip(upper=550_000), SALES.price.round(-5)):
        assert not inspected(SALES.assign(price=prices))["excluded"]


@pytest.mark.parametrize("auto", [False, True])
def test_the_order_of_the_rows_changes_nothing(auto):
    table = recorded_twice({"akt": PARCELS}, 3).assign(style=lambda rows: rows.akt.str[-1])
    order = np.random.default_rng(0).permutation(len(table))
    first, second = (prepare(each, TableOptions(target="price"), auto=auto) for each in (table, table.iloc[order]))
    assert first.schema == second.schema
    back = np.argsort(order[second.sales.row])
    assert order[second.sales.row][back].tolist() == first.sales.row.tolist()
    assert (second.sales.folds(5, seed=1)[back] == first.sales.folds(5, seed=1)).all()
    for choose in (lambda sales: sales.sample(50, seed=1), lambda sales: sales.first_of_each_unit()):
        assert {*order[second.sales.row[choose(second.sales)]]} == {*first.sales.row[choose(first.sales)]}


def test_every_row_comes_back_with_its_fate():
    table = recorded_twice({}, 3)
    table.loc[100:219, "price"] = np.nan
    back = pd.read_csv(io.BytesIO(glr_model.inspect_csv(table, target="price")))
    assert back.sqft.tolist() == table.sqft.tolist()
    assert back.index[back.excluded.notna()].tolist() == [*range(100, 220), *range(300, 380)]
    assert "blank" in back.excluded[219] and "another row" in back.excluded[379]
    assert list(excluded(inspected(table, feature_map="linear"))) == ["missing_value"]


def test_an_evaluation_judges_rows_as_the_fit_did():
    def messy(seed):
        table = register(150, seed).assign(valid=np.where(np.arange(150) < 20, "N", "Y"))
        table.loc[:19, "price"] /= 3
        bulk = table[20:26].assign(date=table.date[20], price=3e6, lot=1500)
        return stacked(table, table[140:], bulk)

    model = glr_model.fit(messy(1), target="price")
    evaluation = model.evaluate(messy(2))
    assert excluded(evaluation) == excluded(model.card) and evaluation["metrics"]["n"] == 130
    assert evaluation["metrics"]["rmsle"] == pytest.approx(model.card["held_out"]["rmsle"], rel=0.25)


def test_an_earlier_sale_is_neither_a_feature_nor_the_sale_date():
    table = SALES.assign(last_sale_price=np.nan, last_sale_date=None)
    table.loc[:2, ["last_sale_price", "last_sale_date"]] = [[1e5, "2011-02-03"], [2e5, "2012-01-01"], [0, None]]
    training = prepare(table, TableOptions(target="price"), auto=True)
    assert [feature.name for feature in training.schema.features] == ["date", "area", "sqft", "lot"]
    np.testing.assert_equal(training.sales.inputs.earlier[:, :3], [[1e5, 2e5, np.nan], [15008, 15340, np.nan]])
    assert prepare(table, TableOptions(target="price")).schema.sale_date == "date"
    assert inspected(SALES.rename(columns={"date": "Last Sale Date"}))["sale_date"] is None


@pytest.mark.parametrize(
    ("market", "target", "group", "date", "reasons"),
    [
        ("king_county.csv", "price", "id", "date", set()),
        ("singapore.csv", "resale_price", None, "month", set()),
        ("california.csv", "median_house_value", None, None, set()),
        ("seattle.csv", "sale_price", "pinx", "sale_date", {"duplicate"}),
    ],
)
def test_clean_markets_lose_next_to_nothing(data_dir, market, target, group, date, reasons):
    card = glr_model.inspect(data_dir / "markets" / market, target=target)
    assert (card["group"], card["sale_date"], excluded(card).keys()) == (group, date, reasons)
    assert sum(some["count"] for some in card["excluded"]) < 0.005 * card["n_rows"]


def test_washingtons_sales_are_its_qualified_ones(data_dir):
    import polars as pl

    table = pl.read_parquet(data_dir / "markets" / "washington.parquet")
    training = prepare(table, TableOptions(target="PRICE"), auto=True)
    assert (training.schema.rules.group, training.schema.sale_date) == ("SSL", "SALEDATE")
    assert set(table["QUALIFIED"].gather(training.sales.row)) == {"Q"}
    assert training.n_rows > 0.995 * ((table["QUALIFIED"] == "Q") & (table["PRICE"] > 10_000)).sum()
    assert training.n_rows + sum(some["count"] for some in training.excluded) == len(table)
