"""Each person's job, in Chromium, against a real server."""

import io
import re
from pathlib import Path

import pytest
import xlsxwriter
from playwright.sync_api import expect

from tests.service.servers import SALES, Server, as_csv
from tests.support import made_up_sales
from tests.web.visitor import PHONE, amount, four_digits, upload

TYPED = Path(__file__).parents[1] / "tables" / "typed"


def fit_two_versions(visitor, file, model):
    visitor.choose(file)
    expect(visitor.field("Column to estimate")).to_have_value("price")
    visitor.fit(model, "linear", 1)
    visitor.sees(f"This will replace version 1 of {model}")
    visitor.field("Keep sales, to show similar ones").check()
    visitor.fit(model, "auto", 2)


def price_a_house(visitor, server, model, facts):
    visitor.go("Price")
    visitor.sees("Give a fact or two")
    assert not any(visitor.step.locator(".house :is(input, select)").evaluate_all("all => all.map(it => it.value)"))
    request, size = visitor.describe(**facts), [*facts][-1]
    assert request == {"model": model, "rows": [facts]}
    [answer] = server.post("/predict", json=request | {"comparables": 5}).json()["predictions"]
    expect(visitor.step.locator(".estimate")).to_have_text(four_digits(answer["value"]))
    expect(visitor.step.locator(".range span")).to_have_text([four_digits(answer["low"]), four_digits(answer["high"])])
    expect(visitor.step.locator(".notice")).to_have_count(1)

    *steps, total = map(amount, visitor.step.locator(".waterfall .number").all_inner_texts())
    assert len(steps) > 2
    assert sum(steps) == total == amount(four_digits(answer["value"]))
    sold_for = visitor.card("Similar sales").locator("[data-label='Sold for']")
    expect(sold_for).to_have_text([f"{sale['price']:,.0f}" for sale in answer["comparables"]])
    chart = visitor.step.get_by_role("img", name=f"as {size} varies")
    dot = ",".join(chart.locator("circle").get_attribute(axis) for axis in ("cx", "cy"))
    curve = chart.locator("polyline").get_attribute("points").split()
    assert pytest.approx([*map(float, dot.split(","))]) in [[*map(float, each.split(","))] for each in curve]
    visitor.has_nothing_off_to_the_side()

    visitor.field(size).fill("20000")
    visitor.sees("extrapolation")
    expect(visitor.step.locator(".estimate")).to_be_in_viewport()


def score_a_file(visitor, server, model, file, separator):
    visitor.go("Score")
    visitor.choose(file)
    rows = visitor.download(delimiter=separator)
    answers = server.post("/predict", files={"file": file.read_bytes()}, data={"model": model}).json()["predictions"]
    written = [float(row["estimate"].replace(",", ".")) for row in rows]
    assert written == pytest.approx([answer["value"] for answer in answers])
    assert ("," in rows[0]["estimate"]) == (separator == ";")
    expect(visitor.step.locator("dd").first).to_have_text(f"{len(rows):,}")
    first = visitor.step.locator("tbody tr").first.locator("td").all_inner_texts()
    assert first[1] == four_digits(answers[int(amount(first[0]))]["value"])
    visitor.has_nothing_off_to_the_side()


def compare_maps(visitor, size):
    visitor.go("Compare")
    expect(visitor.step.get_by_role("img", name=f"against {size},")).to_be_visible()
    visitor.field("Polynomials up to degree").select_option("3")
    visitor.step.get_by_label("Include the automatic map").uncheck()
    visitor.press("Compare")
    expect(visitor.step.locator(".badge")).to_have_text("Best")
    expect(visitor.step.locator("tbody tr")).to_have_count(3)
    expect(visitor.step.locator("rect.variance")).to_have_count(3)
    visitor.has_nothing_off_to_the_side()


def roll_back_and_promote(visitor, server, model, file):
    visitor.go("Versions")
    visitor.choose(file, visitor.card("Test on new sales"))
    cells = visitor.card("Test on new sales").get_by_role("row").filter(has_text="Average miss").get_by_role("cell")
    scored = server.post("/evaluate", files={"file": file.read_bytes()}, data={"model": model, "against": 1}).json()
    for cell, figures in enumerate((scored, scored["against"]), 1):
        expect(cells.nth(cell)).to_have_text(four_digits(figures["metrics"]["mae"]))
    visitor.has_nothing_off_to_the_side()
    for action, version in (("Roll back", 1), ("Promote", 2)):
        visitor.press(action)
        visitor.sees(f"Version {version} is now live.")
        assert server.get(f"/models/{model}").json()["live"] == version


def five_steps(visitor, server, file, model, facts, separator=","):
    fit_two_versions(visitor, file, model)
    price_a_house(visitor, server, model, facts)
    score_a_file(visitor, server, model, file, separator)
    compare_maps(visitor, [*facts][-1])
    roll_back_and_promote(visitor, server, model, file)


def test_an_empty_server_its_demo_and_the_slider(visit, server):
    visitor = visit(server, "/#price")
    visitor.sees("No model yet")
    visitor.step.get_by_role("link", name="Fit a model").click()
    visitor.press("Use the demo")
    visitor.fit("demo", "linear", 1)
    expect(visitor.step.get_by_role("link", name="Price a house")).to_be_focused()
    visitor.page.keyboard.press("Enter")
    visitor.describe(sqft=1850)
    expect(visitor.step.locator(".estimate")).to_have_text(re.compile(r"^\$[\d,]+$"))
    visitor.sees("this model takes each for average")

    visitor.go("Compare")
    expect(visitor.step.locator(".axis")).to_have_text(["price", "sqft"])
    verdicts, errors = [], []
    for degree in range(16):
        visitor.step.get_by_role("slider").fill(str(degree))
        expect(visitor.step.locator("dd").first).to_have_text(f"Degree {degree}")
        verdicts.append(visitor.step.locator("dt").first.inner_text().partition(":")[0])
        errors.append(amount(visitor.step.locator("dd").nth(1).inner_text()))
    order = ["too simple", "about right", "too complex"]
    assert verdicts[:2] == ["too simple"] * 2 and set(verdicts) == set(order)
    assert verdicts == sorted(verdicts, key=order.index)
    assert errors == sorted(errors, reverse=True)


def test_five_steps_with_king_county(data_dir, visit, server):
    visitor = visit(server)
    facts = {"zipcode": "98002", "bedrooms": 3, "sqft_living": 1900}
    five_steps(visitor, server, data_dir / "markets" / "king_county.csv", "king", facts)
    report = visitor.open_report()
    for section in ("Location", "Prices over time", "Ratio study", "Where not to trust it"):
        expect(report.get_by_role("heading", name=section)).to_be_visible()
    assert len(report.content()) < 3_000_000


def test_five_steps_with_a_european_spreadsheet_on_a_phone(visit, server):
    five_steps(visit(server, **PHONE), server, TYPED / "european_excel.csv", "europe", {"sqft": 2222}, ";")


def test_unknown_is_not_none_and_an_earlier_sale_counts(visit, server):
    sales = made_up_sales(600)
    cellar = ["dry", None, "damp"] * 200
    prices = [price * (1 if kind else 0.7) for price, kind in zip(sales["price"], cellar, strict=True)]
    server.fit("cellars", sales | {"cellar": cellar, "price": prices}, feature_map="auto")
    visitor = visit(server, "/?model=cellars#price")
    unknown = visitor.describe(sqft=2000)["rows"][0]
    [answer] = server.predict("cellars", [unknown]).json()["predictions"]
    visitor.press(answer["warnings"][0]["fields"][0])
    expect(visitor.field("zip")).to_be_focused()
    visitor.field("cellar").select_option("(none)")
    [without] = server.predict("cellars", [unknown | {"cellar": None}]).json()["predictions"]
    assert without["value"] < 0.9 * answer["value"]
    expect(visitor.step.locator(".estimate")).to_have_text(four_digits(without["value"]))

    request = visitor.describe(last_sale_price=900000, last_sale_date="2020-01-15")
    [resold] = server.post("/predict", json=request).json()["predictions"]
    assert resold["value"] > without["value"]
    expect(visitor.step.locator(".estimate")).to_have_text(four_digits(resold["value"]))
    expect(visitor.step.get_by_role("img", name="value over time")).to_be_visible()
    visitor.go("Versions")
    visitor.field("By").select_option("zip")
    expect(visitor.field("Show").locator("option")).to_have_count(4)
    expect(visitor.card("Price index").locator("polyline")).to_have_count(2)


def test_drift_shows_and_new_sales_are_added(visit, server):
    server.fit("ageing", comparables=True)
    later = made_up_sales(100, seed=1)
    file = upload("later.csv", as_csv(later | {"price": [1.3 * price for price in later["price"]]}))
    visitor = visit(server, "/?model=ageing#versions")
    expect(visitor.step.locator("dd").first).to_have_text("today")
    visitor.choose(file, visitor.card("Test on new sales"))
    warnings = server.post("/evaluate", files={"file": file["buffer"]}, data={"model": "ageing"}).json()["warnings"]
    visitor.sees(next(each["message"] for each in warnings if each["code"] == "drifted")[:40])
    expect(visitor.step.get_by_role("img", name="month by month")).to_be_visible()
    visitor.choose(file, visitor.card("Add new sales"))
    visitor.press("Add them and refit")
    visitor.sees("Version 2 of ageing is live")
    assert server.get("/models/ageing").json()["n_rows"] == 300


def workbook(**sheets):
    written = io.BytesIO()
    with xlsxwriter.Workbook(written) as book:
        for name, columns in sheets.items():
            sheet = book.add_worksheet(name)
            for at, (heading, cells) in enumerate(columns.items()):
                sheet.write_column(0, at, [heading, *cells])
    return upload("book.xlsx", written.getvalue())


def test_a_workbooks_sheets_are_a_menu_when_fitting_and_scoring(visit, server):
    visitor = visit(server)
    visitor.refusals_expected = {422}
    visitor.choose(workbook(Summary={f"total {letter}": [1.5, 2.5, 4, 7] for letter in "abcdefg"}, Sales=SALES))
    visitor.sees("Read the sheet “Sales”, one of 2")
    visitor.field("Sheet").select_option("Summary")
    expect(visitor.field("Column to estimate").locator("option")).to_have_count(8)
    visitor.field("Sheet").select_option("Sales")
    expect(visitor.field("Column to estimate").locator("option")).to_have_text(["Choose…", *SALES])
    visitor.fit("sheets", "linear", 1)

    visitor.go("Score")
    visitor.choose(workbook(North=made_up_sales(7), South=made_up_sales(9)))
    expect(visitor.step.locator(".error")).to_contain_text("Choose one with “Sheet”")
    visitor.field("Sheet").select_option("South")
    expect(visitor.step.locator("dd").first).to_have_text("9")
    visitor.sees("Read the sheet “South”")


def test_what_is_set_aside_is_true_of_the_map_chosen(visit, server):
    visitor = visit(server)
    visitor.choose(upload("gifts.csv", as_csv(SALES | {"price": [0] * 7 + SALES["price"][7:]})))
    visitor.sees("7 rows set aside")
    rows = visitor.download("Download the rows, with reasons")
    assert [bool(row["excluded"]) for row in rows] == [True] * 7 + [False] * 193
    visitor.field("Feature map").select_option("linear")
    visitor.sees("200 sales")
    expect(visitor.step.get_by_text("set aside.")).to_have_count(0)
    visitor.fit("gifts", "linear", 1)
    assert server.get("/models/gifts").json()["n_rows"] == 200
    visitor.go("Compare")
    visitor.sees("7 rows set aside")


def test_the_sale_price_is_guessed_and_a_leak_can_be_put_back(visit, server):
    visitor = visit(server)
    for wrong, right in (
        ("List Price", "Sold Price ($)"),
        ("Land Value", "Sale Amount"),
        ("price_per_sqft", "last_sold_price"),
    ):
        rates = [round(price / sqft, 2) for price, sqft in zip(SALES["price"], SALES["sqft"], strict=True)]
        visitor.choose(upload("sales.csv", as_csv({"sqft": SALES["sqft"], wrong: rates, right: SALES["price"]})))
        expect(visitor.field("Column to estimate")).to_have_value(right)
    expect(visitor.field("Use price_per_sqft as")).to_have_value("ignore")
    visitor.field("Use price_per_sqft as").select_option("number")
    visitor.fit("leaky", "linear", 1)
    assert [each["name"] for each in server.get("/models/leaky").json()["features"]] == ["sqft", "price_per_sqft"]


def test_the_counts_of_a_scored_file_are_of_all_of_it(visit, server, tmp_path):
    server.fit("long", features=["sqft"])
    note = '"' + 'a ""long"",\nnote ' * 500 + '"'
    visitor = visit(server, "/?model=long#score")
    (tmp_path / "long.csv").write_text("sqft,note\n" + f"1500,{note}\n" * 2400 + "big,\n20000,\n")
    visitor.choose(tmp_path / "long.csv")
    expect(visitor.step.locator("dd")).to_have_text(["2,401", "1", "1"])


def test_the_json_example_of_the_docs_outlasts_the_form(visit, server):
    page = visit(server, "/docs").page
    call = page.locator("#operations-tables-predict")
    call.locator(".opblock-summary").click()
    expect(call.locator("textarea")).to_have_value(re.compile('"sqft": 1850'))
    example = call.locator("textarea").input_value()
    call.get_by_label("Request content type").select_option("multipart/form-data")
    call.locator("input[type=file]").set_input_files(TYPED / "clean.csv")
    call.get_by_label("Request content type").select_option("application/json")
    expect(call.locator("textarea")).to_have_value(example)


def test_columns_can_be_retyped_and_left_out(visit, server):
    visitor = visit(server)
    visitor.choose(upload("sales.csv", as_csv(SALES | {"county": ["King"] * 200})))
    expect(visitor.step.get_by_role("row", name="county")).to_contain_text("same value in every row")
    expect(visitor.field("Use zip as")).to_have_value("zip")
    visitor.field("Use beds as").select_option("category")
    visitor.field("Use date as").select_option("ignore")
    visitor.fit("retyped", "linear", 1)
    features = server.get("/models/retyped").json()["features"]
    assert {each["name"]: each["type"] for each in features} == {"sqft": "number", "beds": "category", "zip": "zip"}
    visitor.go("Compare")
    expect(visitor.field("Feature").locator("option")).to_have_text(["sqft"])
    curve = visitor.step.locator("polyline")
    drawn = curve.get_attribute("points")
    visitor.press("Draw other sales")
    expect(curve).not_to_have_attribute("points", drawn)


def test_a_refusal_shows_beside_its_cause_and_keeps_what_was_typed(visit, server):
    visitor = visit(server)
    visitor.refusals_expected = {422}
    visitor.choose(upload("empty.csv", b""))
    expect(visitor.step.locator(".error")).to_have_text(server.post("/inspect", files={"file": b""}).json()["detail"])
    visitor.choose(upload("sales.csv", as_csv(SALES | {"roof": ["tile", "slate"] * 100})))
    visitor.field("Use roof as").select_option("number")
    expect(visitor.field("Use roof as")).to_have_accessible_description(re.compile("cannot have the type"))
    visitor.field("Use roof as").select_option("category")
    visitor.field("Model name").fill("two words")
    visitor.press("Fit the model")
    expect(visitor.field("Model name")).to_have_accessible_description(re.compile("^'two words' cannot name a model"))
    expect(visitor.field("Model name")).to_have_value("two words")
    visitor.field("Model name").fill(" ")
    expect(visitor.field("Model name")).to_have_accessible_description("")
    visitor.press("Fit the model")
    expect(visitor.field("Model name")).to_have_accessible_description("Give the model a name.")
    visitor.field("Feature map").select_option("polynomial")
    visitor.field("Degree").fill("99")
    visitor.start_fit("refusals", "polynomial")
    expect(visitor.field("Degree")).to_have_accessible_description(re.compile("^Give a whole number from 1 to 40"))
    visitor.fit("refusals", "auto", 1)

    visitor.go("Price")
    visitor.field("sqft").fill("big")
    expect(visitor.field("sqft")).to_have_accessible_description(re.compile("'big' is not a number"))
    expect(visitor.field("sqft")).to_have_value("big")
    visitor.field("sqft").fill("-5")
    expect(visitor.field("sqft")).to_have_accessible_description(re.compile("leave it blank if unknown"))
    visitor.sees("No estimate yet")
    visitor.describe(sqft=1500)
    expect(visitor.field("sqft")).to_have_accessible_description("")

    visitor.go("Score")
    visitor.choose(upload("houses.csv", b"sqft,bedz,zip,roof\n1500,3,02139,tile\n"))
    expect(visitor.step.locator(".error")).to_contain_text("bedz")
    visitor.field("Price without the missing columns").check()
    expect(visitor.step.locator("dd")).to_have_text(["1", "1", "0"])
    visitor.choose(
        upload("houses.csv", b'sqft,beds,zip,roof\n1500,3,02139,tile\n"a,\n""b",3,02139,tile\n900,3,1,tile\n')
    )
    expect(visitor.step.locator("dd")).to_have_text(["2", "1", "1"])


def test_names_and_levels_that_look_like_markup_stay_text(visit, server):
    size, kind, price = "<img src=x onerror=alert(1)>", "</title><script>alert(2)</script>", "<u>price</u> $\\frac{$"
    levels = ["<svg onload=alert(3)>", "'; alert(4) // null {{ 7*7 }}"]
    columns = {size: SALES["sqft"], kind: levels * 100, "__proto__": SALES["beds"], price: SALES["price"]}
    file = upload("<marquee>.csv", as_csv(columns))
    visitor = visit(server)
    visitor.choose(file)
    visitor.field("Keep sales, to show similar ones").check()
    visitor.fit("markup", "linear", 1)
    visitor.go("Price")
    visitor.field(kind).select_option(levels[1])
    assert visitor.describe(__proto__=3)["rows"] == [{kind: levels[1], "__proto__": 3, size: None}]
    expect(visitor.step.locator(".waterfall")).to_contain_text(levels[1])
    visitor.press("Python")
    expect(visitor.step.locator("pre")).to_contain_text(levels[1])
    report = visitor.open_report()
    for text in (size, kind, price, *levels):
        expect(report.locator("body")).to_contain_text(text)
    visitor.go("Score")
    visitor.choose(file)
    visitor.sees(levels[0])
    visitor.go("Compare")
    expect(visitor.step.get_by_role("img", name=f"{price} against {size}")).to_be_visible()
    for page in (visitor.page, report):
        expect(page.locator("body script, u, marquee, [onerror], [onload]")).to_have_count(0)


def test_keys(visit, tmp_path):
    with Server(tmp_path, api_key="for-everything", predict_key="for-predicting") as locked:
        for path in ("/page/demo.csv", "/models/default/report"):
            assert locked.get(path).status_code == 401
            assert locked.get(path, headers={"Authorization": "Bearer for-predicting"}).status_code == 403
        for path in ("/page/models", "/page/form/default"):
            assert locked.get(path).status_code == 401
        assert locked.post("/page/degrees").status_code == 401
        locked.headers["Authorization"] = "Bearer for-everything"
        locked.fit("harbour")

        def enter(key):
            visitor.page.get_by_label("Key", exact=True).fill(key)
            visitor.page.keyboard.press("Enter")

        visitor = visit(locked, "/")
        visitor.refusals_expected = {401, 403}
        enter("a guess")
        expect(visitor.page.get_by_role("dialog")).to_contain_text("The key is wrong")
        enter("for-predicting")
        assert visitor.describe(sqft=1850)["model"] == "harbour"
        visitor.go("Versions")
        visitor.sees("This key may only predict")
        visitor.page.get_by_role("button", name="API key").click()
        enter("for-everything")
        visitor.open_report()
        visitor.go("Price")
        expect(visitor.step.locator("pre")).to_contain_text("Bearer $GLR_PREDICT_KEY")
        assert "for-everything" not in visitor.page.content()
        visitor.page.close()


def test_only_the_pages_own_files_are_served_and_under_a_policy(server):
    server.fit("policy")
    for path in ("/", "/models/policy/report"):
        policy = server.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
    assert server.get("/static/js/main.js").headers["content-type"].startswith("text/javascript")
    for path in ("/static/%2e%2e/routes.py", "/static/js", "/models/absent/report", "/models/policy/report?version=9"):
        assert server.get(path).status_code == 404
