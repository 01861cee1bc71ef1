"""The main path in Firefox. Playwright drives only its own build of that, so this uses Selenium."""

from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.web.visitor import four_digits

SALES = Path(__file__).parents[1] / "tables" / "typed" / "clean.csv"


@pytest.fixture
def firefox(program):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


def test_fit_price_score_compare_and_list_the_versions(firefox, server):
    def find(path):
        """In the step that is on the screen, once it shows."""
        path = f"//main/section[not(@hidden)]{path}"
        waiting = WebDriverWait(firefox, 60, 0.05, [StaleElementReferenceException])
        return waiting.until(lambda _: next(filter(shows, firefox.find_elements(By.XPATH, path)), None), path)

    def shows(element):
        return element.is_displayed() or element.get_attribute("type") == "file"

    def sees(text):
        return find(f"//*[text()[contains(., '{text}')]]")

    def go(step):
        firefox.find_element(By.CSS_SELECTOR, f"nav [href='#{step}']").click()
        find(f"[@id='step-{step}']")

    firefox.get(f"{server.url}/#fit")
    find("//input[@type='file']").send_keys(str(SALES))
    sees("60 sales")
    sees("Fit the model").click()
    sees("Version 1 of default is live")

    go("price")
    find("//label[.='sqft']/../input").send_keys("1850")
    [answer] = server.predict("default", [{"sqft": 1850}]).json()["predictions"]
    sees(four_digits(answer["value"]))
    firefox.refresh()
    sees(four_digits(answer["value"]))
    find("//*[contains(@aria-label, 'as sqft varies')]//*[name()='polyline']")

    go("score")
    find("//input[@type='file']").send_keys(str(SALES))
    find("//dt[.='rows priced']/../dd[.='60']")

    go("fit")
    sees("Use the demo").click()
    sees("1,200 sales")
    go("compare")
    sees("too simple: it misses the shape")
    go("versions")
    sees("Live")
    firefox.back()
    sees("From too simple to too complex")
    assert not firefox.find_elements(By.CSS_SELECTOR, ".error")
