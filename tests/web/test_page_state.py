"""The page stays true through other tabs, reloads, Back and a dropped network."""

import re

from playwright.sync_api import expect

from tests.service.servers import SALES, Server, as_csv
from tests.web.visitor import NO_ANSWER, four_digits, upload

HOUSE = {"sqft": 1850, "beds": 3, "zip": "02139"}
DOUBLED = SALES | {"price": [2 * price for price in SALES["price"]]}
HOUSES = upload("houses.csv", as_csv({name: [value] for name, value in HOUSE.items()}))


def shows_estimate(visitor, server, model, version):
    [answer] = server.predict(model, version=version).json()["predictions"]
    expect(visitor.step.locator(".estimate")).to_have_text(four_digits(answer["value"]))
    visitor.sees(f"By version {version} of {model}")


def test_a_tab_follows_the_version_that_another_makes_live(visit, server):
    server.fit("tabs")
    server.fit("tabs", DOUBLED, promote=False)
    first = visit(server, "/?model=tabs#price")
    first.describe(**HOUSE)
    shows_estimate(first, server, "tabs", 1)
    scoring, listing, second = (first.other_tab(f"/?model=tabs#{step}") for step in ("score", "versions", "versions"))
    scoring.choose(HOUSES)
    scoring.sees("by version 1 of tabs")
    second.press("Promote")
    second.sees("Version 2 is now live")

    shows_estimate(first, server, "tabs", 2)
    expect(listing.step.get_by_role("row").filter(has=listing.page.locator(".badge"))).to_contain_text(re.compile("^2"))
    scoring.sees("by version 1 of tabs")
    scoring.press("Score it again with version 2 of tabs")
    [row] = scoring.download()
    assert float(row["estimate"]) == server.predict("tabs").json()["predictions"][0]["value"]


def test_the_address_back_and_the_menus_agree_and_each_model_keeps_its_house_and_currency(visit, server):
    server.fit("north")
    server.fit("south", DOUBLED)
    visitor = visit(server, "/?model=north#price")
    visitor.describe(**HOUSE)
    visitor.menu("Currency").select_option("EUR")
    expect(visitor.step.locator(".estimate")).to_contain_text("€")
    visitor.menu("Model").select_option("south")
    expect(visitor.page).to_have_url(re.compile(r"\?model=south#price$"))
    visitor.sees("Give a fact or two")
    visitor.describe(**HOUSE)
    shows_estimate(visitor, server, "south", 1)
    visitor.go("Versions")
    for _ in range(2):
        visitor.page.go_back()
    for act in (lambda: None, visitor.page.reload):
        act()
        visitor.sees("By version 1 of north")
        expect(visitor.menu("Model")).to_have_value("north")
        expect(visitor.field("sqft")).to_have_value("1850")
        expect(visitor.step.locator(".estimate")).to_contain_text("€")

    lost = visitor.other_tab("/?model=nort")
    lost.sees("There is no model named “nort”")
    expect(lost.page).to_have_url(re.compile(r"\?model=nort#price$"))
    lost.menu("Model").select_option("south")
    lost.sees("Give a fact or two")


def test_a_fit_is_taken_up_after_a_reload_and_failed_polls_and_leaves_other_work_alone(visit, server):
    server.fit("steady")
    visitor = visit(server, "/?model=steady#fit")
    visitor.refusals_expected = {NO_ANSWER}
    visitor.context.route("**/jobs/*", lambda route: route.abort())
    visitor.choose(upload("sales.csv", as_csv(SALES)))
    visitor.start_fit("resumed", "linear")
    visitor.sees("Still asking")
    visitor.page.reload()
    visitor.sees("Fitting resumed. No answer")
    visitor.go("Score")
    visitor.choose(HOUSES)
    visitor.sees("by version 1 of steady")
    visitor.context.unroute("**/jobs/*")
    expect(visitor.page.locator("#step-fit")).to_contain_text("Version 1 of resumed is live")
    visitor.sees("by version 1 of steady")
    expect(visitor.menu("Model")).to_have_value("steady")


def test_with_the_network_down_no_old_estimate_stands_for_the_new_house(visit, server):
    server.fit("offline")
    visitor = visit(server, "/?model=offline#price")
    visitor.refusals_expected = {NO_ANSWER}
    visitor.describe(**HOUSE | {"sqft": 900})
    visitor.context.set_offline(True)
    visitor.field("sqft").fill("1850")
    visitor.sees("The service did not answer")
    expect(visitor.step.locator(".estimate")).to_have_count(0)
    visitor.context.set_offline(False)
    visitor.press("Try again")
    shows_estimate(visitor, server, "offline", 1)


def test_a_damaged_live_version_can_be_rolled_back(visit, tmp_path):
    with Server(tmp_path) as server:
        server.fit("torn")
        whole = set(server.store.rglob("*.glr"))
        server.fit("torn", DOUBLED)
        [newest] = set(server.store.rglob("*.glr")) - whole
    newest.write_bytes(b"torn")
    with Server(tmp_path) as server:
        visitor = visit(server, "/")
        visitor.refusals_expected = {503}
        visitor.sees("Version 2 of torn is live, but its stored file is damaged")
        visitor.step.get_by_role("link", name="See the versions").click()
        visitor.press("Roll back")
        visitor.sees("Version 1 is now live")
        visitor.go("Price")
        visitor.describe(**HOUSE)
        shows_estimate(visitor, server, "torn", 1)
        visitor.page.close()
