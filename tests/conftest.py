import os
import uuid

import pytest
from hypothesis import settings as hypothesis_settings

from brandtide.runtime import open_database
from service.settings import Settings
from tests import postgres
from tests.harness import Product

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres_server():
    if postgres.programs() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Postgres is not installed")
    with postgres.throwaway_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    if request.param == "sqlite":
        return Settings(home=tmp_path / "home")
    server = request.getfixturevalue("postgres_server")
    return Settings(home=tmp_path / "home", database_url=server.new_database(f"test_{uuid.uuid4().hex}"))


@pytest.fixture
def db(settings):
    with open_database(settings) as opened:
        yield opened


@pytest.fixture
def product(db):
    """The API and the worker's steps, on each database in turn."""
    return Product(db)


@pytest.fixture
def embedded(tmp_path):
    """The same on SQLite alone, for tests of what the model does."""
    with open_database(Settings(home=tmp_path / "home")) as opened:
        yield Product(opened)
