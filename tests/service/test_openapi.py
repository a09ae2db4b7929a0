"""Seeded requests that schemathesis makes from the OpenAPI document. The resolver is a fake, and nothing is sent."""

import uuid

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from brandtide.runtime import open_database
from service.base.keys import create_key
from service.base.settings import Settings
from tests.harness import KEY, NOW, Product, needed_scope, simulated, unbound_app
from tests.internet import URL

pytestmark = pytest.mark.slow

PATHS = unbound_app().openapi()["paths"]


@pytest.fixture(scope="module")
def served(postgres_server):
    with open_database(Settings(database_url=postgres_server.new_database(f"test_{uuid.uuid4().hex}"))) as db:
        product = Product(db)
        product.market().load(simulated(first="2026-03", last="2026-04", per_month=60)).ok(
            "POST", "/webhooks", {"url": URL}
        )
        with db.write() as session:
            product.keys = {scope: create_key(session, "", [scope], NOW)[1] for scope in ("read", "ingest")}
        product.document = schemathesis.openapi.from_asgi("/openapi.json", product.client.app)
        yield product


def aim_at_what_exists(case, product):
    """A made-up name would never get past a 404."""
    names = case.path_parameters or {}
    if "market" in names:
        names["market"] = "m"
        if case.path.endswith("{market}"):
            product.market(spare := uuid.uuid4().hex)
            names["market"] = spare
    if type(names.get("id")) is int and case.method != "DELETE":
        names["id"] %= 3
    if case.path.endswith(("/drivers", "/terms")) and isinstance(case.query, dict):
        case.query["brand"] = "Cinderpot"


@pytest.mark.parametrize(("path", "method"), [(path, method.upper()) for path in PATHS for method in PATHS[path]])
def test_no_request_gives_a_500_and_no_route_is_open_without_its_scope(served, path, method):
    operation, scope = served.document[path][method], needed_scope(method, path)
    lacking = ["wrong", *(key for held, key in served.keys.items() if held != scope)] if scope else []

    @settings(max_examples=20, suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy() | operation.as_strategy(generation_mode=GenerationMode.NEGATIVE))
    def call(case):
        aim_at_what_exists(case, served)
        for key in lacking:
            assert case.call(headers={"Authorization": f"Bearer {key}"}).status_code in range(400, 500)
        checks = [not_a_server_error, response_schema_conformance]
        case.call_and_validate(headers={"Authorization": f"Bearer {KEY}"}, checks=checks)

    call()
