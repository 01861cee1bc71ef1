import re

import glr_model


def test_a_version_is_exported_imported_promoted_and_deleted(glr):
    glr("export", "--output", "first.glr")
    assert glr.json("import", "first.glr", "--no-promote")["versions"] == [1, 2]
    assert "Version 2 of 'default' is live" in glr("promote", "--version", "2")
    glr("delete", "--model", "default", "--version", "1")
    assert re.search(r"^default +2 +2 *$", glr("models"), re.MULTILINE)

    shown = dict(line.split()[:2] for line in glr("models", "--weights").splitlines()[2:])
    weights = glr_model.load(glr.folder / "first.glr").weights()
    assert shown == {each["term"]: f"{each['weight']:.10g}" for each in weights}


def test_delete_never_assumes_a_model(glr):
    assert "'model' is required" in glr.refusal("delete")


def test_the_report_is_one_page(glr):
    page = glr("report")
    assert page.lower().startswith("<!doctype html>") and "sqft" in page and page.rstrip().endswith("</html>")


def test_the_index_is_tabulated_and_drawn_and_a_house_has_a_history(glr):
    assert "Refit" in glr.refusal("index")
    glr("fit", "sales.csv", "--target", "price", "--increasing", "sqft,beds")
    shown, index = glr("index", "--by", "zip", "--plot"), glr.json("index")
    assert all(
        f"{period}  {value:5.1f}" in shown for period, value in zip(index["periods"], index["index"], strict=True)
    )
    assert "02139" in shown
    assert (glr.folder / "index.png").read_bytes().startswith(b"\x89PNG")
    first, *_ = glr.json("predict", "new.csv", "--history")["predictions"]
    assert [each["date"] for each in first["history"]] == index["periods"]
