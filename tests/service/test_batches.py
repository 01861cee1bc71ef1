"""The quick decoders of JSON batches accept only what the usual one does, and give the same answers."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glr_model
from glr_model.data.requests.batch import Batch
from service.options import PredictRequest
from service.submission import SHORT_JSON_BYTES, is_columns, open_json, open_predict_json
from tests.support import made_up_sales

LIMITS = glr_model.Limits(max_json_depth=4)
PLAIN = {
    "sqft": ["1850", "2000.5", "1e3"],
    "beds": ["3", "2"],
    "zip": ['"02139"', "2139", '"99999"'],
    "date": ['"2024-06-01"', "20240601"],
    "serial": ["9007199254740993", "9007199254740992", "1", "0"],
}
ODD = [
    *("null", "true", "false", '"1,850"', '"NaN"', "NaN", "-Infinity", "1e999", "-5", "1e9", "-0", "01", "2139.0"),
    *("[]", "[1, 2]", "[[[1]]]", '{"a": 1}', '"[x]"', '"\\ud800"', '"\\u0030"', "1" * 30, "18446744073709551615"),
]
NAMES = ["SQFT", "sqft", "s\\u0071ft", "bedz", "colour", "last_sale_price", "", 'a\\"b']
OPTIONS = ['"partial": true', '"level": 0.5', '"level": 1', '"levl": 1', '"level": [[[[1]]]]', '"as_of": "2025-01-01"']
OPTIONS += ['"rows": null', '"rows": []', '"columns": {"sqft": [1]}', '"comparables": 1', '"explain": 1']


@pytest.fixture(scope="module", params=["linear", "auto"])
def model(request):
    sales = made_up_sales(120) | {"serial": ["9007199254740993", "9007199254740992", "1"] * 40}
    options = {"features": list(PLAIN), "types": {"serial": "category"}, "comparables": True}
    return glr_model.fit(sales, target="price", feature_map=request.param, **options)


@st.composite
def bodies(draw):
    """Text, so that it can hold repeated keys and what is not JSON. Most are plain but for one thing."""

    def rarely(choices):
        return draw(st.sampled_from([[], [], [], *([choice] for choice in [draw(st.sampled_from(choices))])]))

    dropped = rarely(list(PLAIN))
    names = [name for name in PLAIN if name not in dropped] + rarely(NAMES)
    pools = [PLAIN.get(name, ["7"])[-draw(st.integers(1, 3)) :] for name in names]
    rows = [[[name, draw(st.sampled_from(pool))] for name, pool in zip(names, pools, strict=True)] for _ in range(3)]
    for odd in rarely(ODD) + rarely(ODD):
        draw(st.sampled_from(draw(st.sampled_from(rows))))[1] = odd
    if draw(st.booleans()):
        for name in rarely(NAMES):
            draw(st.sampled_from(rows))[-1][0] = name
        table = '"rows": [{}]'.format(",".join("{" + ",".join(f'"{k}": {v}' for k, v in row) + "}" for row in rows))
    else:
        lists = [[row[at][1] for row in rows] for at in range(len(names))]
        for at in rarely(range(len(names))):
            lists[at].pop()
        table = '"columns": {' + ",".join(f'"{k}": [{",".join(v)}]' for k, v in zip(names, lists, strict=True)) + "}"
    parts = draw(st.permutations([table, *rarely(OPTIONS), *rarely(OPTIONS)]))
    return padded("{" + ",".join(parts) + "}")


def padded(text):
    return text.encode() + b" " * SHORT_JSON_BYTES


def outcome(model, opener, body):
    try:
        table, options = opener(body, LIMITS)
        answer = model.answer(table, PredictRequest.parse(options), LIMITS)
        return answer.reply(is_columns(table)), answer.to_csv()
    except glr_model.GLRError as error:
        return type(error), str(error), getattr(error, "errors", None)


@settings(max_examples=120)
@given(body=bodies())
def test_a_batch_has_the_outcome_of_the_usual_decoder(model, body):
    assert outcome(model, open_predict_json, body) == outcome(model, open_json, body)


@pytest.mark.parametrize("form", ["rows", "columns"])
def test_a_plain_batch_is_decoded_to_arrays(form):
    table = {"rows": [{"sqft": 900, "zip": "02139"}, {"zip": None, "sqft": 1.5}]}
    table["columns"] = {"sqft": [900, 1.5], "zip": ["02139", None]}
    batch, options = open_predict_json(padded(json.dumps({"level": 0.5, form: table[form]})), LIMITS)
    assert (type(batch), options) == (Batch, {"level": 0.5})
    assert (batch.columns["sqft"].tolist(), batch.columns["zip"]) == ([900, 1.5], ["02139", None])
