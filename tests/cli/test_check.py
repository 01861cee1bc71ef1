import json
from datetime import UTC, datetime, timedelta


def test_an_appended_version_outlasts_its_damaged_record(glr):
    card = glr.json("fit", "sales.csv", "--target", "price", "--feature-map", "linear", "--comparables")
    assert abs(datetime.fromisoformat(card["fitted_at"]) - datetime.now(UTC)) < timedelta(hours=1)
    assert glr.json("fit", "new.csv", "--append")["n_rows"] == 360
    max(glr.folder.glob("glr-store/models/default/records/*.json")).write_bytes(b"")
    found = glr.run("check", "--json")
    assert found.returncode == 1 and len(json.loads(found.stdout)["findings"]) == 1
    assert "repaired. Models: 1. Whole versions: 3." in glr("check", "--repair")
