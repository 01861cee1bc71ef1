"""Tiny and degenerate tables, under every map and option, get a well-formed answer or a refusal."""

import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import glr_model
from glr_model.errors import GLRError
from tests.support import as_rows

MAPS = [
    "auto",
    "linear",
    "polynomial",
    "spline",
    {"kind": "polynomial", "degree": 4, "interactions": True},
    *({"kind": "projections", "activation": name, "count": 12} for name in ("exp", "sigmoid")),
]
OPTIONS = st.fixed_dictionaries(
    {"target": st.just("y")},
    optional={
        "intercept": st.just(False),
        "ridge": st.sampled_from([0, 1e-12, 1e100, "auto"]),
        "target_transform": st.sampled_from(["none", "log", "auto"]),
        "weight": st.just("copies"),
        "group": st.just("home"),
    },
)


def awkward_table(seed, count):
    """The table, and the names of its features."""
    random = np.random.default_rng(seed)

    def numbers():
        values = [random.lognormal(0, 2, count), random.integers(-1, 2, count), np.ones(count)][random.integers(3)]
        return values * random.choice([1, 1, 1e-100, 1e90]) + random.choice([0, 0, 0, 1e9])

    def with_blanks(values):
        share = random.choice([0, 0, 0.3, 0.8])
        return [None if row and random.random() < share else value for row, value in enumerate(values.tolist())]

    kinds = [
        {"size": numbers()},
        {"age": numbers()},
        {"style": random.choice([*"abcdefghijklmnop"][: random.choice([1, 2, 16])], count)},
        {"date": (np.datetime64("2024-01-01") + random.integers(0, random.choice([1, 900]), count)).astype(str)},
        {"lat": 47 + random.integers(0, 3, count) / 10, "long": -122 + random.integers(0, 3, count) / 10},
    ]
    chosen = random.permutation(len(kinds))[: random.integers(1, 4)]
    features = {name: with_blanks(values) for kind in chosen for name, values in kinds[kind].items()}
    others = {
        "y": numbers(),
        "copies": 10 ** (random.choice([1, 12]) * random.uniform(-1, 1, count)),
        "home": random.integers(0, random.choice([1, count]), count),
    }
    return features | {name: values.tolist() for name, values in others.items()}, list(features)


def strict_json(value):
    return json.loads(json.dumps(value, allow_nan=False))


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.sampled_from([2, 3, 5, 9, 14]), st.sampled_from(MAPS), OPTIONS)
def test_fit_predict_and_evaluate(seed, count, feature_map, options):
    table, features = awkward_table(seed, count)
    try:
        model = glr_model.fit(table, features=features, feature_map=feature_map, comparables=True, **options)
    except GLRError:
        assert options.get("target_transform") == "log"
        return
    strict_json([model.card, model.weights(), model.evaluate(table, against=model)])
    rows = [*as_rows(table), dict.fromkeys(table), {name: [] for name in table}]
    answer = glr_model.Model.from_bytes(model.to_bytes()).predict(
        rows, partial=True, explain=True, comparables=2, level=0.5
    )
    assert [value is None for value in strict_json(answer.columns())["value"]] == [False] * (count + 1) + [True]
    for found in answer.rows()[:-1]:
        assert found["low"] is None or found["low"] <= found["value"] <= found["high"]


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from([5, 9, 14]), st.sampled_from(MAPS[:2] + MAPS[3:]), OPTIONS)
def test_compare(seed, count, feature_map, options):
    table, features = awkward_table(seed, count)
    try:
        comparison = glr_model.compare(table, features=features, candidates=[feature_map, "quadratic"], **options)
    except GLRError as error:
        sales = zip(*(table[name] for name in (*features, "y")), strict=True)
        too_few = len(set(table["home"] if "group" in options else sales)) < 5
        no_logarithm = options.get("target_transform") == "log" and min(table["y"]) <= 0
        assert too_few or no_logarithm, error
        return
    best = strict_json(comparison)["candidates"][comparison["best"]]
    assert best["variance"] + best["bias2_plus_noise"] == best["held_out_mse"]
