"""A model's age and its price index, over HTTP."""

from datetime import UTC, datetime

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.servers import SALES, Server, refusal
from tests.support import made_up_sales


def newest_sales(server):
    families = {family.name: family for family in text_string_to_metric_families(server.get("/metrics").text)}
    samples = families["glr_model_newest_sale_timestamp_seconds"].samples
    return {each.labels["model"]: datetime.fromtimestamp(each.value, UTC).date().isoformat() for each in samples}


def test_the_gauge_follows_each_live_version(tmp_path):
    later = SALES | {"date": ["2026-03-04", *SALES["date"][1:]]}
    with Server(tmp_path) as server:
        server.fit("homes")
        server.fit("homes", later, promote=False)
        server.fit("undated", ignore=["date"])
        assert newest_sales(server) == {"homes": max(SALES["date"])}
        server.put("/models/homes/live", json={"version": 2})
        assert newest_sales(server) == {"homes": "2026-03-04"}
        server.delete("/models/homes")
        assert newest_sales(server) == {}


def test_the_predict_key_may_read_the_index_of_a_market_that_rose(tmp_path):
    with Server(tmp_path, api_key="a" * 32, predict_key="p" * 32) as server:
        server.headers["Authorization"] = f"Bearer {'a' * 32}"
        server.fit("homes", made_up_sales(1000), feature_map="auto")
        server.fit("line")
        server.headers["Authorization"] = f"Bearer {'p' * 32}"
        index = server.get("/models/homes/index?by=zip").json()
        # The made-up prices gain a ten-thousandth a day.
        days = np.array(index["periods"], "datetime64[D]").astype(float)
        assert index["index"] == pytest.approx(100 * np.exp(1e-4 * (days - days[-1])), abs=2)
        assert set(index["groups"]) == set(SALES["zip"])
        assert "'zip'" in refusal(server.get("/models/homes/index?by=zap"), 422, "invalid_option")
        assert "Refit" in refusal(server.get("/models/line/index"), 422, "invalid_option")
