import csv
import io
import json
import re

import numpy as np
import pytest
import xlsxwriter
from sklearn.metrics import mean_absolute_error

import glr_model
from service.operations import Operations
from service.settings import Settings
from tests.service.servers import as_csv
from tests.support import made_up_sales
from tests.tables.registers import CASES


def least_squares(sales, houses):
    def design(columns):
        days = np.array(columns["date"], dtype="datetime64[D]").astype(float) - 20_000
        zips = [np.array(columns["zip"]) == code for code in sorted(set(sales["zip"]))]
        return np.column_stack([columns["sqft"], columns["beds"], days, *zips])

    return design(houses) @ np.linalg.lstsq(design(sales), sales["price"])[0]


EXPECTED = least_squares(made_up_sales(300), made_up_sales(60, seed=1))


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_fit_prints_its_card_and_no_progress_bar_into_a_pipe(first_fit):
    _, done = first_fit
    assert (done.returncode, done.stderr) == (0, "")
    assert "Model 'default', version 1 (live): price from 300 rows" in done.stdout
    assert re.search(r"^zip +zip +\d+\.\d%", done.stdout, re.MULTILINE)


def test_predict_appends_estimates_to_the_rows_and_flags_a_bad_one(glr):
    given = (glr.folder / "new.csv").read_text() + "large,3,02139,2024-05-01,1\n"
    done = glr.run("predict", "-", given=given)
    *good, bad = rows_of(done.stdout)
    assert done.returncode == 0 and "60 of 61 rows" in done.stderr
    assert [float(row["estimate"]) for row in good] == pytest.approx(EXPECTED, rel=1e-9)
    assert [row["zip"] for row in good] == made_up_sales(60, seed=1)["zip"]
    assert bad["estimate"] == "" and "sqft" in bad["error"]


def test_predict_appends_to_the_rows_of_the_sheet_that_it_estimated(glr):
    with xlsxwriter.Workbook(glr.folder / "book.xlsx") as book:
        for name, seed in [("Old", 2), ("New", 1)]:
            sheet = book.add_worksheet(name)
            for position, (heading, cells) in enumerate(made_up_sales(60, seed).items()):
                sheet.write_column(0, position, [heading, *cells])
    assert glr("predict", "book.xlsx", "--sheet", "New", "--output", "scored.csv") == ""
    rows = rows_of((glr.folder / "scored.csv").read_text())
    assert [float(row["sqft"]) for row in rows] == made_up_sales(60, seed=1)["sqft"]
    assert [float(row["estimate"]) for row in rows] == pytest.approx(EXPECTED, rel=1e-9)


def test_each_form_of_option_reaches_the_fit_and_a_folder_is_one_table(glr):
    (glr.folder / "parts").mkdir()
    for seed in (3, 4):
        (glr.folder / "parts" / f"{seed}.csv").write_bytes(as_csv(made_up_sales(50, seed)))
    card = glr.json(
        *["fit", "parts", "--target", "price", "--features", "sqft,beds", "--features", "zip", "--no-promote"],
        *["--types", '{"beds": "category"}', "--feature-map", '{"kind": "polynomial", "degree": 2}', "--ridge", "0.5"],
    )
    assert [(each["name"], each["type"]) for each in card["features"]] == [
        ("sqft", "number"),
        ("beds", "category"),
        ("zip", "zip"),
    ]
    assert (card["n_rows"], card["ridge"], card["feature_map"]["degree"]) == (100, 0.5, 2)
    assert (card["version"], card["live"]) == (2, 1)


def test_evaluate_shows_both_versions_and_the_groups_even_in_ascii(glr):
    options = {"target": "price", "feature_map": "linear", "features": ["sqft"], "promote": False}
    Operations(Settings(store=str(glr.folder / "glr-store"))).fit(made_up_sales(300), options)
    shown = glr("evaluate", "new.csv", "--against", "2", "--by", "zip", variables={"PYTHONIOENCODING": "ascii"})
    shown = shown.replace("|", " ")
    error = mean_absolute_error(made_up_sales(60, seed=1)["price"], EXPECTED)
    assert re.search(rf"^MAE +{error:,.0f} +[\d,]+ +-[\d,]+ +-[\d,]+ to ", shown, re.MULTILINE)
    assert re.search(rf"^02139 +{made_up_sales(60, seed=1)['zip'].count('02139')} ", shown, re.MULTILINE)


def test_compare_prints_a_table_draws_a_plot_and_opens_no_store(glr):
    candidates = ["linear", "quadratic", {"kind": "projections", "count": 10**6}]
    expected = glr_model.compare(glr.folder / "sales.csv", target="price", candidates=candidates)
    words = ["--plot", "--target", "price", "--candidates", json.dumps(candidates), "--store", "unused"]
    shown = glr("compare", "sales.csv", *words)
    assert re.search(rf"^{expected['candidates'][expected['best']]['label']} .* best *$", shown, re.MULTILINE)
    assert expected["reason"] in shown and expected["candidates"][2]["error"]["message"] in shown
    assert (glr.folder / "comparison.png").read_bytes().startswith(b"\x89PNG")
    assert not (glr.folder / "unused").exists()


def test_a_terminal_gets_a_progress_bar_and_users_text_as_text(glr):
    sales = made_up_sales(50)
    sales["[/bold]:smile:\x1b]0;title\x07"] = sales.pop("beds")
    (glr.folder / "odd.csv").write_bytes(as_csv(sales))
    fitted = glr.on_terminal("fit", "odd.csv", "--target", "price", "--feature-map", "linear")
    assert "100%" in fitted and "━" in fitted
    for shown in (fitted, glr.on_terminal("predict", "odd.csv")):
        assert "[/bold]:smile:\\u001b]0;title\\u0007" in shown and "\x1b]" not in shown


def test_a_reader_that_stops_early_causes_no_message(glr):
    (glr.folder / "many.csv").write_bytes(as_csv(made_up_sales(5000)))
    with glr.start("predict", "many.csv") as process:
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fit", "sales.csv", "--target", "prize"], "'price'"),
        (["fit", "sales.csv", "--target", "price", "--model", ""], "--model is empty"),
        (["predict", "new.csv", "--output", "./new.csv"], "is the file being read"),
        (["predict", "new.csv", "--radius", "500"], "comparables"),
        (["import", "absent.glr"], "absent.glr"),
    ],
)
def test_a_refusal_is_one_line_that_names_the_cause(glr, words, cause):
    assert cause in glr.refusal(*words)


def test_inspect_writes_each_rows_fate(glr, tmp_path):
    (tmp_path / "few.csv").write_text("sqft,price\n90,200000\n120,\n150,330000\n")
    done = glr.run("inspect", str(tmp_path / "few.csv"), "--target", "price", "-o", str(tmp_path / "fates.csv"))
    assert "would use 2 rows" in done.stdout
    assert (tmp_path / "fates.csv").read_text().splitlines()[1:3] == ["90,200000,", "120,,The target 'price' is blank."]


def test_limits_come_from_the_environment_and_json_gives_the_errors_body(glr):
    done = glr.run("inspect", "sales.csv", "--json", variables={"GLR_MAX_ROWS": "10"})
    problem = json.loads(done.stdout)
    assert (done.returncode, problem["status"], problem["code"]) == (1, 413, "too_large")
    assert "GLR_MAX_ROWS" in done.stderr


def test_a_valuers_options_show_in_csv_and_in_tables(glr):
    card = glr("fit", "sales.csv", "--target", "price", "--feature-map", "linear", "--comparables")
    assert re.search(r"Sales: 2024-\S+ to 2025-\S+\s+Stored: 20", card)
    (glr.folder / "titled.csv").write_text("Sales of the year\n" + (glr.folder / "new.csv").read_text())
    done = glr.run("predict", "titled.csv", "--explain", "--confidence", "--comparables", "2", "--as-of", "2025-06-01")
    assert "Passed over line 1, a title: Sales of the year" in done.stderr
    row = next(csv.DictReader(done.stdout.splitlines()))
    for prefix in ("reason_", "contribution_"):
        parts = sum(float(amount) for name, amount in row.items() if name.startswith(prefix))
        assert float(row["baseline"]) + parts == pytest.approx(float(row["estimate"]))
    assert (len(json.loads(row["comparables"])), 0 < float(row["within_10"]) < 1) == (2, True)
    shown = glr("evaluate", "new.csv", "--period", "year", "--estimates", "sqft")
    assert all(text in shown for text in ("Their estimates", "Trimmed to", "VEI", "2025-01-01"))


def test_a_card_calls_an_identifier_that_gives_a_place_by_its_name(glr):
    assert re.search(r"SSL +identifier +\d", glr("fit", CASES / "parcel_prefix.csv", "--target", "PRICE"))
