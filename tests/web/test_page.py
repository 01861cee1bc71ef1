"""The page, in Chromium, against a real server."""

import json
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.service.servers import SALES, Server, as_csv
from tests.web.visitor import amount, upload

TYPED = Path(__file__).parents[1] / "tables" / "typed"


def four_digits(value):
    return f"{float(f'{value:.4g}'):,.0f}"


def fit_two_versions(visitor, file, model):
    visitor.choose(file)
    expect(visitor.field("Column to estimate")).to_have_value("price")
    visitor.fit(model, "linear", 1)
    visitor.field("Keep sales, to show similar ones").check()
    visitor.fit(model, "auto", 2)


def price_a_house(visitor, server, model, size):
    visitor.go("Price")
    visitor.field(size).fill("2222")
    expect(visitor.step.locator("pre")).to_contain_text("2222")
    request = json.loads(shlex.split(visitor.step.locator("pre").inner_text())[-1])
    assert (request["model"], request["rows"][0][size]) == (model, 2222)
    [answer] = server.post("/predict", json=request).json()["predictions"]
    expect(visitor.step.locator(".estimate")).to_have_text(four_digits(answer["value"]))
    expect(visitor.step.locator(".range span")).to_have_text([four_digits(answer["low"]), four_digits(answer["high"])])
    *steps, total = map(amount, visitor.step.locator(".waterfall .number").all_inner_texts())
    assert len(steps) > 3
    assert sum(steps) == pytest.approx(total, rel=0.005)
    expect(visitor.step.locator(".card", has_text="Similar sales").locator("tbody tr")).to_have_count(5)
    visitor.field("Vary").select_option(size)
    expect(visitor.step.get_by_role("img", name=f"as {size} varies").locator("polyline")).to_be_visible()
    visitor.field(size).fill("20000")
    visitor.sees("extrapolation")


def score_a_file(visitor, server, model, file):
    visitor.go("Score")
    visitor.choose(file)
    rows = visitor.download()
    answers = server.post("/predict", files={"file": file.read_bytes()}, data={"model": model}).json()["predictions"]
    assert [float(row["estimate"]) for row in rows] == pytest.approx([answer["value"] for answer in answers])
    expect(visitor.step.locator("dd").first).to_have_text(f"{len(rows):,}")


def compare_maps(visitor, size):
    visitor.go("Compare")
    visitor.field("Feature").select_option(size)
    curve = visitor.step.get_by_role("img", name=f"against {size},").locator("polyline")
    straight = curve.get_attribute("points")
    simple = [*map(amount, visitor.step.locator("dd").all_inner_texts())]
    visitor.step.get_by_role("slider").press("End")
    visitor.sees("too complex: it follows the noise")
    wild = [*map(amount, visitor.step.locator("dd").all_inner_texts())]
    assert wild[1] < simple[1]
    assert wild[2] > simple[2]
    assert curve.get_attribute("points") != straight

    visitor.field("Polynomials up to degree").select_option("3")
    visitor.step.get_by_label("Include the automatic map").uncheck()
    visitor.press("Compare")
    expect(visitor.step.locator(".badge")).to_have_text("Best")
    expect(visitor.step.locator("tbody tr")).to_have_count(3)
    expect(visitor.step.locator("rect.variance")).to_have_count(3)


def roll_back_and_promote(visitor, server, model, file):
    visitor.go("Versions")
    visitor.choose(file)
    cells = visitor.step.get_by_role("row", name=re.compile("^Average miss")).get_by_role("cell")
    for version, cell in ((2, 1), (1, 2)):
        scored = server.post("/evaluate", files={"file": file.read_bytes()}, data={"model": model, "version": version})
        expect(cells.nth(cell)).to_have_text(four_digits(scored.json()["metrics"]["mae"]))
    for action, version in (("Roll back", 1), ("Promote", 2)):
        visitor.press(action)
        visitor.sees(f"Version {version} is now live.")
        assert server.get(f"/models/{model}").json()["live"] == version


def five_steps(visitor, server, file, model, size):
    fit_two_versions(visitor, file, model)
    price_a_house(visitor, server, model, size)
    score_a_file(visitor, server, model, file)
    compare_maps(visitor, size)
    roll_back_and_promote(visitor, server, model, file)


def test_an_empty_server_and_its_demo_on_a_phone(visit, server):
    visitor = visit(server, "/", viewport={"width": 360, "height": 740})
    visitor.go("Price")
    visitor.sees("No model yet")
    visitor.step.get_by_role("link", name="Fit a model").click()
    visitor.press("Use the demo")
    visitor.fit("demo", "linear", 1)
    visitor.page.keyboard.press("Enter")
    expect(visitor.step.locator(".estimate")).to_have_text(re.compile(r"^\$[\d,]+$"))
    for step in ("Fit", "Price", "Score", "Compare", "Versions"):
        visitor.go(step)
        assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360


def test_five_steps_with_king_county(data_dir, visit, server):
    visitor = visit(server)
    five_steps(visitor, server, data_dir / "markets" / "king_county.csv", "king", "sqft_living")
    report = visitor.open_report()
    for section in ("Location", "Prices over time", "Ratio study", "Where not to trust it"):
        expect(report.get_by_role("heading", name=section)).to_be_visible()
    assert len(report.content()) < 3_000_000


def test_five_steps_with_a_european_spreadsheet(visit, server):
    five_steps(visit(server), server, TYPED / "european_excel.csv", "europe", "sqft")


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


def test_a_refusal_shows_beside_its_cause_and_keeps_what_was_typed(visit, server):
    visitor = visit(server)
    visitor.refusals_expected = {422}
    visitor.choose(upload("empty.csv", b""))
    expect(visitor.step.get_by_role("alert")).to_have_text(
        server.post("/inspect", files={"file": b""}).json()["detail"]
    )
    visitor.choose(upload("sales.csv", as_csv(SALES | {"roof": ["tile", "slate"] * 100})))
    visitor.field("Use roof as").select_option("number")
    expect(visitor.field("Use roof as")).to_have_accessible_description(re.compile("cannot have the type"))
    visitor.field("Use roof as").select_option("category")
    visitor.field("Model name").fill("two words")
    visitor.press("Fit the model")
    expect(visitor.field("Model name")).to_have_accessible_description(re.compile("cannot name a model"))
    expect(visitor.field("Model name")).to_have_value("two words")
    visitor.fit("refusals", "linear", 1)

    visitor.go("Price")
    visitor.field("sqft").fill("big")
    expect(visitor.field("sqft")).to_have_accessible_description(re.compile("'big' is not a number"))
    expect(visitor.field("sqft")).to_have_value("big")
    visitor.field("sqft").fill("")
    visitor.sees("'sqft' is unknown")
    expect(visitor.field("sqft")).to_have_accessible_description("")

    visitor.go("Score")
    visitor.choose(upload("houses.csv", b"sqft,bedz,zip,roof\n1500,3,02139,tile\n"))
    expect(visitor.step.get_by_role("alert")).to_contain_text("bedz")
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
    expect(visitor.step.locator(".waterfall")).to_contain_text(f"{kind} {levels[1]}")
    expect(visitor.step.locator(".waterfall")).to_contain_text("__proto__")
    row = json.loads(shlex.split(visitor.step.locator("pre").inner_text())[-1])["rows"][0]
    assert (list(row), row[kind]) == ([size, kind, "__proto__"], levels[1])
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
        for path in ("/page/demo.csv", "/page/spans/default", "/models/default/report"):
            assert locked.get(path).status_code == 401
            assert locked.get(path, headers={"Authorization": "Bearer for-predicting"}).status_code == 403
        assert locked.post("/page/degrees").status_code == 401
        locked.headers["Authorization"] = "Bearer for-everything"
        locked.fit("default")

        def enter(key):
            visitor.page.get_by_label("Key", exact=True).fill(key)
            visitor.page.keyboard.press("Enter")

        visitor = visit(locked, "/")
        visitor.refusals_expected = {401, 403}
        enter("a guess")
        expect(visitor.page.get_by_role("dialog")).to_contain_text("The key is wrong")
        enter("for-predicting")
        expect(visitor.step.locator(".estimate")).to_be_visible()
        visitor.go("Versions")
        visitor.sees("This key may only predict")
        visitor.page.get_by_role("button", name="API key").click()
        enter("for-everything")
        visitor.open_report()
        visitor.go("Price")
        expect(visitor.step.locator("pre")).to_contain_text("Bearer $GLR_PREDICT_KEY")
        assert "for-everything" not in visitor.page.content()


def test_only_the_pages_own_files_are_served_and_under_a_policy(server):
    server.fit("policy")
    for path in ("/", "/models/policy/report"):
        policy = server.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
    assert server.get("/static/js/main.js").headers["content-type"].startswith("text/javascript")
    for path in ("/static/%2e%2e/routes.py", "/static/js", "/models/absent/report", "/models/policy/report?version=9"):
        assert server.get(path).status_code == 404
