import os
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis.strategies import booleans
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from service.http.examples import BODIES
from service.replies import ARROW
from tests.support import made_up_sales

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 8))
NAMING_OPTIONS = {"rows", "features", "ignore", "types", "weight", "group", "truth", "by", "version", "sheet"}
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def document(server):
    return server.get("/openapi.json").json()


def calls(document):
    """In the order of /docs."""
    tags = [tag["name"] for tag in document["tags"]]
    found = [(method, path, call) for path, methods in document["paths"].items() for method, call in methods.items()]
    return sorted(found, key=lambda each: tags.index(each[2]["tags"][0]))


def test_the_docs_load_nothing_from_another_host(server):
    page = server.get("/docs").text
    assert "//" not in page and '"validatorUrl": null' in page
    assert {server.get(link).status_code for link in re.findall(r'(?:href|src)="(.+?)"', page)} == {200}


def test_the_examples_work_in_order_and_their_replies_fit_the_schema(server, document):
    schema, before, pressed = schemathesis.openapi.from_dict(document), server.get("/models").json(), 0
    for method, path, call in calls(document):
        content = call.get("requestBody", {}).get("content", {})
        if "{id}" in path or "application/octet-stream" in content:
            continue  # these need a job's id or a file, which no example can hold
        body = content["application/json"]["example"] if content else None
        names = [each["examples"]["example"]["value"] for each in call.get("parameters", []) if each["in"] == "path"]
        response = server.request(method, path.replace("{name}", "".join(names)), json=body)
        assert response.is_success, (method, path, response.text)
        schema[path][method].validate_response(response)
        pressed += bool(content)
    assert pressed == len(BODIES)
    assert server.get("/models").json() == before


def test_calls_have_tidy_ids_typed_errors_and_both_bodies(document):
    ids = [call["operationId"] for _, _, call in calls(document)]
    assert len(set(ids)) == len(ids) and all(re.fullmatch("[a-z][A-Za-z]+", each) for each in ids)
    for method, _, call in calls(document):
        for status, response in call["responses"].items():
            assert int(status) < 400 or list(response["content"]) == ["application/problem+json"]
        if method == "post":
            assert list(call["requestBody"]["content"]) == ["application/json", "multipart/form-data", ARROW]


def ground(case):
    """Drawn tables and names are nearly all refused. With real ones, the drawn options reach the mathematics."""
    if "name" in (case.path_parameters or {}):
        case.path_parameters["name"] = "fuzzed"
    if case.method == "POST" and case.media_type == "application/json" and isinstance(case.body, dict):
        real = {"model": "fuzzed", "target": "price", "columns": made_up_sales(30)}
        example = case.operation.definition.raw["requestBody"]["content"]["application/json"]["example"]
        case.body = {name: value for name, value in case.body.items() if name not in NAMING_OPTIONS}
        case.body |= {name: value for name, value in real.items() if name in example or name == "columns"}


def test_no_request_gets_a_500_or_a_reply_outside_its_schema(server, document):
    server.fit("fuzzed", comparables=True)
    found = [each.ok() for each in schemathesis.openapi.from_dict(document).get_all_operations()]
    for operation in sorted(found, key=lambda operation: operation.method == "delete"):
        good, bad = (operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @given(good | bad, booleans())
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        def holds(case, as_drawn):
            if not as_drawn:
                ground(case)
            # Hypothesis also draws words that it finds in the tests, and the other tests need this model.
            assume("homes" not in str([case.path_parameters, case.body]))
            case.call_and_validate(server.url, checks=CHECKS)

        holds()
