"""What monitoring sees of a model's age."""

from datetime import UTC, datetime

from prometheus_client.parser import text_string_to_metric_families

from tests.service.servers import SALES, Server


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
