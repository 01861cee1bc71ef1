"""One-row requests that are priced together get just what each would alone."""

import asyncio
import json

import pytest

from glr_model import GLRError
from service.http.batcher import RowBatcher
from service.operations import Operations
from service.options import PredictRequest
from service.settings import Settings
from tests.service.servers import HOUSE, SALES

USUAL = [("a", HOUSE | {"sqft": sqft}, {}) for sqft in (900, 1900, 2900, 9900)] + [("a", HOUSE | {"zip": "1"}, {})]
OTHERS = [("b", HOUSE, {}), ("a", HOUSE, {"level": 0.5}), ("a", HOUSE | {"date": "2024-05-05"}, {})]


@pytest.fixture(scope="module")
def operations(tmp_path_factory):
    operations = Operations(Settings(store=str(tmp_path_factory.mktemp("store"))))
    for model, feature_map in (("a", "linear"), ("b", "quadratic")):
        operations.fit(SALES, {"model": model, "target": "price", "feature_map": feature_map})
    return operations


def at_once(operations, calls, turns_apart=0):
    """Each call's outcome, and the size of each batch that was priced."""
    sizes = []

    def answer(loaded, rows, request):
        sizes.append(len(rows))
        return operations.answer(loaded, rows, request)

    async def run():
        batcher = RowBatcher(answer)
        asked = []
        for name, row, more in calls:
            asked.append(asyncio.create_task(batcher(operations.find(name, None), row, PredictRequest(**more))))
            for _ in range(turns_apart):
                await asyncio.sleep(0)
        return await asyncio.gather(*asked, return_exceptions=True)

    return asyncio.run(run()), sizes


def assert_as_alone(operations, call, outcome):
    (name, row, options), (body, served) = call, outcome
    alone, reply = operations.predict([row], {"model": name, **options}).reply(), json.loads(body)
    (expected,), (prediction,) = alone.pop("predictions"), reply.pop("predictions")
    warnings = expected.pop("warnings", [])
    assert (reply, prediction.pop("warnings", []), prediction) == (alone, warnings, pytest.approx(expected, rel=1e-12))
    assert served == (name, 1, 1, {notice["code"]: 1 for notice in warnings})


def test_only_requests_alike_share_a_batch(operations):
    outcomes, sizes = at_once(operations, USUAL + OTHERS)
    assert sizes == [5, 1, 1, 1]
    for call, outcome in zip(USUAL + OTHERS, outcomes, strict=True):
        assert_as_alone(operations, call, outcome)


def test_a_batch_stays_open_while_each_turn_adds_to_it_but_not_for_ever(operations):
    sizes = at_once(operations, USUAL * 20, turns_apart=1)[1]
    assert len(sizes) == 2 and sum(sizes) == 100


def test_a_bad_row_is_refused_to_its_own_caller_only(operations):
    (*outcomes, refusal), _ = at_once(operations, [*USUAL, ("a", HOUSE | {"sqft": "big"}, {})])
    assert isinstance(refusal, GLRError) and str(refusal).startswith("Row 0: In 'sqft', 'big'")
    for call, outcome in zip(USUAL, outcomes, strict=True):
        assert_as_alone(operations, call, outcome)
