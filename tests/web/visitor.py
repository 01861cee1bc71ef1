"""Someone using the page, who finds things by their labels."""

import csv
import io
import re

from playwright.sync_api import expect

_REFUSED = re.compile(r"Failed to load resource: the server responded with a status of (\d+)")


def amount(text):
    return float(re.sub(r"[^\d.-]", "", text.replace("−", "-")))


def upload(name, data):
    return {"name": name, "mimeType": "text/csv", "buffer": data}


class Visitor:
    def __init__(self, context, url, path):
        self.context, self._url = context, url
        self._complaints, self._requests = [], []
        # Chromium logs every 4xx as an error, so a test that causes one names it here.
        self.refusals_expected = set()
        context.on("console", lambda line: line.type in ("error", "warning") and self._complaints.append(line.text))
        context.on("weberror", lambda thrown: self._complaints.append(str(thrown.error)))
        context.on("dialog", lambda dialog: (self._complaints.append(dialog.message), dialog.dismiss()))
        context.on("request", lambda request: self._requests.append(request.url))
        self.page = context.new_page()
        self.page.goto(url + path)
        self.step = self.page.locator("main > section:not([hidden])")

    def leave(self):
        self.context.close()
        refusals = {text: int(found[1]) for text in self._complaints if (found := _REFUSED.match(text))}
        assert [text for text in self._complaints if text not in refusals] == []
        assert set(refusals.values()) == self.refusals_expected
        own = (f"{self._url}/", f"blob:{self._url}/", "data:")
        assert self._requests
        assert [address for address in self._requests if not address.startswith(own)] == []

    def go(self, step):
        self.page.get_by_role("navigation").get_by_role("link", name=step).click()
        expect(self.step.get_by_role("heading", level=1)).to_contain_text(step)

    def field(self, label):
        return self.step.get_by_label(label, exact=True)

    def press(self, name):
        self.step.get_by_role("button", name=name, exact=True).click()

    def sees(self, text):
        expect(self.step.get_by_text(text).first).to_be_visible()

    def choose(self, file):
        with self.page.expect_file_chooser() as chooser:
            self.press("Choose a file")
        chooser.value.set_files(file)

    def fit(self, model, feature_map, version):
        self.field("Model name").fill(model)
        self.field("Feature map").select_option(feature_map)
        self.press("Fit the model")
        self.sees(f"Version {version} of {model} is")

    def download(self):
        with self.page.expect_download() as started:
            self.press("Download CSV")
        return list(csv.DictReader(io.StringIO(started.value.path().read_text(encoding="utf-8"))))

    def open_report(self):
        with self.context.expect_page() as opened:
            self.step.get_by_role("link", name="Report").first.click()
        expect(opened.value.get_by_role("heading", name="How accurate it is")).to_be_visible()
        opened.value.wait_for_load_state()
        # The policy let the stylesheet and the pictures through.
        expect(opened.value.locator("h1")).to_have_css("font-size", "32px")
        assert opened.value.evaluate("document.images.length && [...document.images].every(i => i.naturalWidth)")
        return opened.value
