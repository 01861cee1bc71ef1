"""One model answers any subset of its features."""

from itertools import combinations

import numpy as np
import pytest

import glr_model
from glr_model.pricing import completion
from glr_model.pricing.patterns import Pattern
from tests.auto.towns import county, log_error, numbered_areas, only, some
from tests.support import codes

HOUSE = {"sqft": 1500, "above": 1400, "grade": 7, "garage": 200, "zip": "98013", "side": "east"}
HOUSE |= {"lat": 47.4, "long": -122.2}


@pytest.mark.parametrize("known", [("zip", "sqft"), ("lat", "long", "sqft")])
def test_a_few_facts_are_priced_nearly_as_well_as_by_their_own_model(county_model, county_sales, new_sales, known):
    own = glr_model.fit(only(county_sales, *known, "date", "price"), target="price")
    asked, prices = only(new_sales, *known, "date"), new_sales["price"]
    ours, theirs = county_model.predict(asked), own.predict(asked)
    assert log_error(ours.value, prices) < 1.05 * log_error(theirs.value, prices)
    assert 0.87 <= np.mean((ours.low <= prices) & (prices <= ours.high)) <= 0.93
    assert np.log(ours.high / ours.low).mean() == pytest.approx(np.log(theirs.high / theirs.low).mean(), rel=0.1)
    assert np.median(ours.value / prices) == pytest.approx(1, abs=0.02)


def test_a_small_model_works_out_unknowns_too(new_sales):
    sales, known = county(400, seed=2)[0], ("zip", "sqft", "date")
    whole, own = (glr_model.fit(table, target="price") for table in (sales, only(sales, *known, "price")))
    ours, theirs = (model.predict(only(new_sales, *known)) for model in (whole, own))
    assert log_error(ours.value, new_sales["price"]) < 1.08 * log_error(theirs.value, new_sales["price"])
    assert 0.85 <= np.mean((ours.low <= new_sales["price"]) & (new_sales["price"] <= ours.high)) <= 0.95


def test_a_number_that_is_an_areas_code_stands_in_for_the_unknown_place():
    sales, worth = numbered_areas(1500)
    model = glr_model.fit(sales, target="price")
    answer = model.predict(only(sales, "area", "sqft"))
    assert log_error(answer.value, worth) < 0.06 < 0.25 < np.log(worth / sales["sqft"]).std()
    assert sum("unusual_combination" in codes(row.get("warnings", [])) for row in model.predict(sales)) < 15
    between = model.predict({"area": np.linspace(10, 14, 401), "sqft": np.full(401, 1500)}).value
    assert np.abs(np.diff(np.log(between))).max() < 0.02


def test_coordinates_stand_in_for_a_zip_that_no_sale_had(county_model, new_sales):
    answer = county_model.predict(new_sales | {"zip": np.full(4000, "99999")})
    known = county_model.predict(new_sales).value
    assert log_error(answer.value, new_sales["price"]) < 1.3 * log_error(known, new_sales["price"])
    assert "unseen_category" in codes(answer[0]["warnings"])


def test_the_coordinates_of_a_failed_lookup_are_unknown(county_model):
    unplaced = {name: value for name, value in HOUSE.items() if name not in ("lat", "long")}
    left_out, zeros = county_model.predict([unplaced, HOUSE | {"lat": 0, "long": 0}])
    assert zeros["value"] == pytest.approx(left_out["value"])
    assert codes(zeros["warnings"]) == ["missing_value"] * 2


def test_codes_that_together_name_a_building_stand_in_for_what_is_unknown_of_it():
    random = np.random.default_rng(0)
    street, block = random.integers(40, size=6000), random.integers(12, size=6000)
    sqft = random.lognormal(7, 0.3, (40, 12))[street, block] * random.lognormal(0, 0.03, 6000)
    known = {"street": [f"{each} Road" for each in street], "block": [f"Block {each}" for each in block]}
    sales = known | {"sqft": sqft, "price": 300 * sqft * random.lognormal(0, 0.04, 6000)}
    sales = {name: np.array(values) for name, values in sales.items()}
    model, new = glr_model.fit(some(sales, slice(5000)), target="price"), some(sales, slice(5000, None))
    # Neither code says anything alone, so a sum of their effects would miss by the whole spread of 0.3.
    assert log_error(model.predict(only(new, "street", "block")).value, new["price"]) < 0.15


@pytest.fixture(scope="module")
def estates():
    """Each town numbers its blocks from 100. A run of them was built in one year, with flats of one size."""
    random = np.random.default_rng(0)
    town, block, storey = (random.integers(count, size=9000) for count in (6, 600, 12))
    year, sqft = random.integers(1970, 2010, (6, 100)), random.lognormal(7, 0.3, (6, 100))
    sales = {"town": np.char.add("Town ", town.astype(str)), "block": np.char.add((100 + block).astype(str), "A")}
    sales |= {"storey": np.char.add("Storey ", storey.astype(str)), "year": year[town, block // 6]}
    sales["sqft"] = sqft[town, block // 6] * random.lognormal(0, 0.03, 9000)
    sales["price"] = 300 * sales["sqft"] * np.exp(0.1 * town + 0.02 * storey) * random.lognormal(0, 0.04, 9000)
    return glr_model.fit(some(sales, slice(8000)), target="price"), some(sales, slice(8000, None))


@pytest.mark.parametrize("known", [("town", "block"), ("block", "year", "storey")])
def test_facts_that_single_out_an_estate_are_learned_to_do_so(estates, known):
    model, new = estates
    # The sizes alone spread by 0.3.
    assert log_error(model.predict(only(new, *known)).value, new["price"]) < 0.16


def test_a_batch_works_out_each_pattern_of_unknowns_once(county_model, monkeypatch):
    monkeypatch.setattr(completion, "_PATTERNS_REMEMBERED", 2)
    model, built, build = glr_model.Model.from_bytes(county_model.to_bytes()), [], Pattern.of
    monkeypatch.setattr(Pattern, "of", lambda unknown, *rest: built.append(unknown) or build(unknown, *rest))
    rows = [only(HOUSE, "sqft", *others) for others in combinations(["zip", "grade", "garage", "side"], 2)]
    assert all(codes(row["warnings"]) == ["unknown_features"] for row in model.predict(rows))
    assert len(built) == len(rows)


def test_a_feature_that_adds_nothing_itself_still_tells_of_the_unknown_ones():
    random = np.random.default_rng(0)
    built = random.uniform(1900, 2020, 700)
    sqft = 1000 * np.exp(np.cos((built - 1900) / 19)) ** 0.4 * random.lognormal(0, 0.05, 700)
    model = glr_model.fit(
        {"built": built, "sqft": sqft, "price": sqft * random.lognormal(5, 0.03, 700)}, target="price"
    )
    assert log_error(model.predict({"built": built}).value, sqft * np.exp(5)) < 0.07 < 0.25 < np.log(sqft).std()


def test_one_warning_lists_what_was_left_out_with_the_most_useful_first(county_model):
    (warning,) = county_model.predict([{"zip": "98013", "garage": 200}])[0]["warnings"]
    assert warning["code"] == "unknown_features"
    assert set(warning["fields"]) == {"sqft", "above", "grade", "side", "lat", "long"}
    assert warning["fields"][0] in ("sqft", "above")


def test_null_is_the_same_unknown_as_leaving_out(county_model):
    left_out = {name: value for name, value in HOUSE.items() if name != "grade"}
    first, second = county_model.predict([left_out, HOUSE | {"grade": None}])
    assert first["value"] == pytest.approx(second["value"])
    assert codes(second["warnings"]) == ["missing_value"]


def test_where_blanks_were_common_null_means_what_they_meant():
    random = np.random.default_rng(0)
    cellar = np.where(random.random(300) < 0.5, np.nan, random.uniform(400, 900, 300))
    price = np.where(np.isnan(cellar), 200e3, 300e3) * random.lognormal(0, 0.02, 300)
    model = glr_model.fit({"cellar": cellar, "age": random.uniform(0, 90, 300), "price": price}, target="price")
    none, unknown = model.predict([{"age": 40, "cellar": None}, {"age": 40}], level=0.99)
    assert (none["value"], "warnings" in none) == (pytest.approx(200e3, rel=0.02), False)
    assert unknown["low"] < 200e3 < 220e3 < unknown["value"] < 300e3 < unknown["high"]


def test_an_estimate_is_the_same_alone_and_among_rows_that_know_other_things(county_model):
    rows = [HOUSE, only(HOUSE, "zip", "sqft"), only(HOUSE, "lat", "long"), only(HOUSE, "grade")]
    alone = np.array([county_model.predict([row]).numbers[:, 0] for row in rows])
    np.testing.assert_allclose(county_model.predict(rows * 700).numbers.T[-4:], alone, rtol=1e-6)


@pytest.mark.parametrize(("known", "name", "ends"), [(["zip"], "sqft", (900, 3000)), ([*HOUSE], "lat", (47.37, 47.43))])
def test_an_estimate_does_not_jump(county_model, known, name, ends):
    rows = [only(HOUSE, *known) | {name: value} for value in np.linspace(*ends, 2000).tolist()]
    assert np.abs(np.diff(np.log(county_model.predict(rows).value))).max() < 0.002


def test_an_estimate_does_not_jump_between_a_few_standard_sizes():
    random = np.random.default_rng(0)
    town, plan = random.integers(8, size=8000), random.integers(25, size=8000)
    sqft, finish = random.lognormal(7, 0.3, 25).round()[plan], random.normal(0, 0.25, (8, 25))[town, plan]
    finish += random.normal(0, 0.02, 8000)
    price = 300 * sqft * np.exp(finish + 0.1 * town) * random.lognormal(0, 0.04, 8000)
    towns = np.char.add("Town ", town.astype(str))
    model = glr_model.fit({"town": towns, "sqft": sqft, "finish": finish, "price": price}, target="price")
    asked = {"town": np.unique(towns).repeat(700), "sqft": np.tile(np.arange(800, 1500), 8)}
    # Two plans a few feet apart can differ by half in price.
    assert np.abs(np.diff(np.log(model.predict(asked).value).reshape(8, -1))).max() < 0.05


def test_an_estimate_does_not_jump_where_sales_cluster():
    sales = numbered_areas(3000)[0]
    model = glr_model.fit(only(sales, "sqft", "lat", "long", "price"), target="price")

    def largest_step(count):
        path = {"lat": np.linspace(47, 47.3, count), "long": np.linspace(-122, -121.7, count)}
        return np.abs(np.diff(np.log(model.predict(path | {"sqft": np.full(count, 1500)}).value))).max()

    # A jump stays as large however fine the steps.
    assert largest_step(100_000) < 0.2 * largest_step(10_000)


def test_a_category_of_many_rare_levels_is_not_taken_to_say_more_than_it_does():
    random = np.random.default_rng(0)
    street, sqft = random.integers(750, size=4000), random.integers(600, 4000, 4000)
    price = 100 * sqft * random.lognormal(0, 0.2, 750)[street] * random.lognormal(0, 0.1, 4000)
    sales = {"street": np.array([f"{each} Road" for each in street]), "sqft": sqft, "price": price}
    answer = glr_model.fit(some(sales, slice(3000)), target="price").predict({"street": sales["street"][3000:]})
    assert log_error(answer.value, price[3000:]) < 1.03 * np.log(price).std()
    assert 0.86 < np.mean((answer.low <= price[3000:]) & (price[3000:] <= answer.high)) < 0.94


def test_an_explanation_is_shared_among_the_known_features(county_model):
    partial, whole = county_model.predict([only(HOUSE, "zip", "sqft"), HOUSE], explain=True)
    assert set(partial["contributions"]) == {"zip", "sqft", "date"}
    assert "location" in whole["contributions"]
    for answer in (partial, whole):
        assert answer["baseline"] + sum(answer["contributions"].values()) == pytest.approx(answer["value"])


@pytest.mark.parametrize(
    ("change", "fields"),
    [({"above": 2800, "sqft": 1100}, {"above", "sqft"}), ({"lat": 47.22}, {"lat", "long", "zip"})],
)
def test_values_that_contradict_one_another_are_named(county_model, change, fields):
    plain, odd = county_model.predict([HOUSE, HOUSE | change])
    (warning,) = odd["warnings"]
    assert ("warnings" in plain, warning["code"]) == (False, "unusual_combination")
    assert fields <= set(warning["fields"])


def test_two_facts_alone_can_contradict_one_another(county_model):
    warnings = county_model.predict([{"sqft": 1180, "above": 2600}])[0]["warnings"]
    assert [set(each["fields"]) for each in warnings if each["code"] == "unusual_combination"] == [{"sqft", "above"}]


def test_real_houses_seldom_contradict_themselves(county_model, new_sales):
    for rows in (new_sales, only(some(new_sales, slice(2000)), "zip", "sqft", "above")):
        answer = county_model.predict(rows)
        assert sum(len(at) for notice, at in answer.flags if notice["code"] == "unusual_combination") < 0.01 * len(
            answer
        )


def test_what_is_unknown_is_never_read_from_spare_memory(county_model, monkeypatch):
    rows = [only(HOUSE, "zip", "sqft")]
    expected = county_model.predict(rows, explain=True)[0]
    monkeypatch.setattr(np, "empty", lambda shape, dtype=float: np.full(shape, np.nan).astype(dtype))
    assert county_model.predict(rows, explain=True)[0] == expected
