"""Someone using the page, who finds things by their labels."""

import copy
import csv
import io
import json
import re
import shlex

from playwright.sync_api import expect

# Chromium logs every 4xx and 5xx, and every call that got no answer, as an error.
_REFUSED = re.compile(r"Failed to load resource: (?:the server responded with a status of (\d+)|net::ERR_)")
_LABELS = {"last_sale_price": "Last sold for", "last_sale_date": "Last sold on"}
NO_ANSWER = 0
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}


def amount(text):
    return float(re.sub(r"[^\d.-]", "", text.replace("−", "-")))


def four_digits(value):
    return f"{float(f'{value:.4g}'):,.0f}"


def upload(name, data):
    return {"name": name, "mimeType": "text/csv", "buffer": data}


class Visitor:
    def __init__(self, context, url, path):
        self.context, self._url = context, url
        self._complaints, self._requests = [], []
        # A test that causes a refusal names its status here.
        self.refusals_expected = set()
        context.on("console", lambda line: line.type in ("error", "warning") and self._complaints.append(line.text))
        context.on("weberror", lambda thrown: self._complaints.append(str(thrown.error)))
        context.on("dialog", lambda dialog: (self._complaints.append(dialog.message), dialog.dismiss()))
        context.on("request", lambda request: self._requests.append(request.url))
        self._open(path)

    def _open(self, path):
        self.page = self.context.new_page()
        self.page.goto(self._url + path)
        self.step = self.page.locator("main > section:not([hidden])")

    def other_tab(self, path):
        other = copy.copy(self)
        other._open(path)
        return other

    def leave(self):
        self.context.close()
        refusals = {text: int(found[1] or NO_ANSWER) for text in self._complaints if (found := _REFUSED.match(text))}
        assert set(self._complaints) == set(refusals), self._complaints
        assert set(refusals.values()) == self.refusals_expected, refusals
        own = (f"{self._url}/", f"blob:{self._url}/", "data:")
        assert self._requests
        assert [address for address in self._requests if not address.startswith(own)] == []

    def go(self, step):
        self.page.get_by_role("navigation").get_by_role("link", name=step).click()
        expect(self.step.get_by_role("heading", level=1)).to_contain_text(step)

    def menu(self, label):
        return self.page.get_by_role("banner").get_by_role("combobox", name=label)

    def field(self, label):
        return self.step.get_by_label(label, exact=True)

    def card(self, title):
        return self.step.locator(".card", has=self.page.get_by_role("heading", name=title)).last

    def press(self, name):
        self.step.get_by_role("button", name=name, exact=True).click()

    def sees(self, text):
        expect(self.step.get_by_text(text).first).to_be_visible()

    def choose(self, file, within=None):
        with self.page.expect_file_chooser() as chooser:
            (within or self.step).get_by_role("button", name="Choose a file").click()
        chooser.value.set_files(file)

    def start_fit(self, model, feature_map):
        self.field("Model name").fill(model)
        self.field("Feature map").select_option(feature_map)
        self.press("Fit the model")

    def fit(self, model, feature_map, version):
        self.start_fit(model, feature_map)
        self.sees(f"Version {version} of {model} is")

    def describe(self, **facts):
        """Fills in the house, and gives the request that the page then offers for copying."""
        for name, value in facts.items():
            control = self.field(_LABELS.get(name, name))
            is_menu = control.evaluate("control => control.tagName") == "SELECT"
            if not control.is_visible():
                control.locator("xpath=ancestor::details/summary").click()
            (control.select_option if is_menu else control.fill)(str(value))
        code = self.step.locator("pre")
        for name, value in facts.items():
            expect(code).to_contain_text(re.compile(rf'{re.escape(json.dumps(name))}: "?{re.escape(str(value))}'))
        return json.loads(shlex.split(code.inner_text())[-1])

    def download(self, button="Download CSV", **dialect):
        with self.page.expect_download() as started:
            self.press(button)
        return list(csv.DictReader(io.StringIO(started.value.path().read_text(encoding="utf-8-sig")), **dialect))

    def open_report(self):
        with self.context.expect_page() as opened:
            self.step.get_by_role("link", name="Report").first.click()
        expect(opened.value.get_by_role("heading", name="How accurate it is")).to_be_visible()
        opened.value.wait_for_load_state()
        # The policy let the stylesheet and the pictures through.
        expect(opened.value.locator("h1")).to_have_css("font-size", "32px")
        assert opened.value.evaluate("document.images.length && [...document.images].every(i => i.naturalWidth)")
        return opened.value

    def has_nothing_off_to_the_side(self):
        wider = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.textContent)"
        assert self.page.locator("html, .scroll").evaluate_all(wider) == []
