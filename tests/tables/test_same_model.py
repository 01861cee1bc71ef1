"""The same sixty made-up sales, however they are saved, give one model that takes one request."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import glr_model
from glr_model.data.files.source import Upload
from tests.tables.helpers import TYPED, workbook, zipped

SALES = pl.read_csv(TYPED / "clean.csv", try_parse_dates=True)
PLAIN = SALES.with_columns(pl.col("sold").cast(pl.String))
REQUEST = [
    {"zip": "02139", "town": "Cambridge", "sqft": 1850, "baths": 2.5, "sold": "2025-03-04"},
    {"zip": 7030, "town": "côte neuve", "sqft": 900, "baths": 1},
]


def parquet():
    SALES.write_parquet(file := io.BytesIO())
    return Upload(file.getvalue())


def json_file(content):
    return Upload(json.dumps(content).encode())


SOURCES = {path.name: lambda path=path: path for path in sorted(TYPED.glob("[!.]*"))} | {
    "workbook": lambda: workbook(
        Notes=[["All about price"]],
        Sales=[["Sale prices"], [], SALES.columns, *SALES.rows(), ["Total", *[None] * 4, SALES["price"].sum()]],
    ),
    "parquet": parquet,
    "gzip": lambda: Upload(gzip.compress((TYPED / "european_excel.csv").read_bytes())),
    "zip": lambda: Upload(zipped({"sales.csv": (TYPED / "clean.csv").read_bytes()})),
    "json rows": lambda: json_file(PLAIN.to_dicts()),
    "json columns": lambda: json_file({"columns": PLAIN.to_dict(as_series=False)}),
    "json wrapped": lambda: json_file({"count": 60, "data": PLAIN.to_dicts()}),
    "json lists": lambda: json_file([PLAIN.columns, *PLAIN.rows()]),
    "json from pandas": lambda: Upload(pd.read_csv(TYPED / "clean.csv").to_json().encode()),
    "json lines": lambda: Upload(SALES.write_ndjson().encode()),
    "rows": SALES.to_dicts,
    "arrays": lambda: {series.name: series.to_numpy() for series in SALES},
    "polars": lambda: SALES,
    "pandas": lambda: pd.read_csv(TYPED / "clean.csv", parse_dates=["sold"]),
    "pandas as text": lambda: pd.read_csv(TYPED / "clean.csv", dtype=str),
    "pandas nullable": lambda: pd.read_csv(TYPED / "clean.csv").convert_dtypes().astype({"town": "category"}),
}


def fitted(source, feature_map="linear"):
    return glr_model.fit(source, target="price", feature_map=feature_map)


@pytest.fixture(scope="module")
def clean():
    return fitted(TYPED / "clean.csv")


def test_the_clean_file_gives_the_least_squares_fit(clean):
    dummies = SALES["zip"].to_dummies().to_numpy()
    design = np.column_stack([dummies, SALES.select("sqft", "baths", pl.col("sold").cast(pl.Int32)).to_numpy()])
    weights = np.linalg.lstsq(design.astype(float), SALES["price"].to_numpy())[0]
    np.testing.assert_allclose(clean.predict(SALES).value, design @ weights, rtol=1e-8)


@pytest.mark.parametrize("form", SOURCES)
def test_every_form_gives_the_same_model(form, clean):
    model = fitted(SOURCES[form]())
    assert [(f.name.lower(), f.type, f.levels) for f in model.schema.features] == [
        (f.name, f.type, f.levels) for f in clean.schema.features
    ]
    predictions = model.predict(REQUEST)
    np.testing.assert_allclose(predictions.value, clean.predict(REQUEST).value, rtol=1e-9)
    assert not predictions.warnings


@pytest.mark.parametrize("trained_on", ["clean.csv", "european_excel.csv", "assessor_export.csv"])
@pytest.mark.parametrize("form", [name for name in SOURCES if "." in name] + ["workbook"])
def test_a_model_from_one_form_prices_any_other(trained_on, form, clean):
    values = fitted(TYPED / trained_on).predict(SOURCES[form]()).value
    np.testing.assert_allclose(values[:60], clean.predict(SALES).value, rtol=1e-9)


def test_the_default_map_is_the_same_from_every_file():
    forms = [name for name in SOURCES if "." in name] + ["workbook", "parquet"]
    first, *others = (fitted(SOURCES[form](), "auto").predict(REQUEST).value for form in forms)
    np.testing.assert_allclose(others, [first] * len(others), rtol=1e-9)


def test_a_json_file_may_have_a_date_order_of_its_own(clean):
    rows = SALES.with_columns(pl.col("sold").dt.strftime("%d.%m.%Y")).to_dicts()
    np.testing.assert_allclose(clean.predict(json_file(rows)).value, clean.predict(SALES).value, rtol=1e-9)


def test_a_request_may_spell_values_as_the_file_did(clean):
    spelled = [{"zip": "02139", "town": "Cambridge", "sqft": "1.850", "baths": "2,5", "sold": "04.03.2025"}]
    model = glr_model.Model.from_bytes(fitted(TYPED / "european_excel.csv").to_bytes())
    assert model.predict(spelled).value[0] == pytest.approx(clean.predict(REQUEST).value[0], rel=1e-9)
