import gc
import os
import shutil
import sys
import uuid

import pytest
import torch
from hypothesis import settings as hypothesis_settings

from brandtide.runtime import open_database
from service.base.settings import Settings
from tests.harness import Product
from tests.servers import throwaway_postgres

if "PYTEST_XDIST_WORKER" in os.environ:  # processes that each take every core slow all of them
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)

# Or each child process, and each opening of a database, would compile the same modules again.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


def pytest_collection_finish():
    """The collector would spend an eighth of the run on looking through what torch and the rest have imported."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def postgres_server():
    with throwaway_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """Copying a schema is far quicker than making it."""
    with open_database(settings := Settings(home=tmp_path_factory.mktemp("migrated"))):
        pass
    return settings.home


@pytest.fixture(scope="session")
def migrated_database(postgres_server):
    with open_database(Settings(database_url=postgres_server.new_database("migrated"))):
        return "migrated"


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    """The database has no tables, unless the test also opens it as `db`."""
    home, is_opened = tmp_path / "home", "db" in request.fixturenames
    if request.param == "sqlite":
        return Settings(home=shutil.copytree(request.getfixturevalue("migrated_home"), home) if is_opened else home)
    template = request.getfixturevalue("migrated_database") if is_opened else "template1"
    url = request.getfixturevalue("postgres_server").new_database(f"test_{uuid.uuid4().hex}", template)
    return Settings(home=home, database_url=url)


@pytest.fixture
def db(settings):
    with open_database(settings) as opened:
        yield opened


@pytest.fixture
def product(db):
    """The API and the worker's steps, on each database in turn."""
    return Product(db)


@pytest.fixture
def embedded(tmp_path, migrated_home):
    """The same on SQLite alone, for tests of what the model does."""
    with open_database(Settings(home=shutil.copytree(migrated_home, tmp_path / "home"))) as opened:
        yield Product(opened)
