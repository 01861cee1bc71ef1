"""The main job over HTTP, on public data."""

import pytest

from tests.support import NIST_SETS, correct_digits, read_nist


def test_king_county_as_it_comes(server, data_dir):
    header, *rows = (data_dir / "markets" / "king_county.csv").read_bytes().splitlines(keepends=True)
    train, test = (
        header + b"".join(row for index, row in enumerate(rows) if index % 5 != 4),
        header + b"".join(rows[4::5]),
    )
    card = server.post("/fit", files={"file": train}, data={"target": "price", "model": "king"}).json()
    assert [column["name"] for column in card["ignored"]] == ["id"]
    metrics = server.post("/evaluate", files={"file": test}, data={"model": "king"}).json()["metrics"]
    assert metrics["n"] == len(rows) // 5
    # LightGBM and CatBoost reach 0.154 and 7.6% at best.
    assert metrics["rmsle"] < 0.154
    assert metrics["mdape"] < 0.076
    assert 0.88 <= metrics["coverage"] <= 0.92
    assert card["held_out"]["rmsle"] == pytest.approx(metrics["rmsle"], rel=0.07)


@pytest.mark.parametrize("name", NIST_SETS)
def test_certified_digits_survive_the_trip(server, data_dir, name):
    columns, options, certified = read_nist(data_dir / "reference" / "nist" / f"{name}.dat")
    server.fit("nist", columns, **options)
    weights = server.get("/models/nist/weights").json()["weights"]
    for weight, (value, _) in zip(weights, certified, strict=True):
        assert correct_digits(weight["weight"], value) >= 12
