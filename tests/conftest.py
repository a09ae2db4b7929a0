import gc
import os
import shutil
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from hypothesis import settings as hypothesis_settings

from brandtide.runtime import open_database
from service.base.database import connect
from service.base.settings import Settings
from tests.harness import Product
from tests.reuse import Snapshots, share_compiled_statements
from tests.servers import throwaway_postgres
from tests.simulated_gpu import Generator, SimulatedGpu
from worker import devices

# Files go to the processes in this order. These mostly wait, and would leave the cores idle if they came last.
FIRST_FILES = [
    "tests/production/test_faults.py",
    "tests/brandtide/test_processes.py",
    "tests/production/test_embedded.py",
    "tests/dashboard/test_walk.py",
    "tests/service/test_openapi.py",
    "tests/production/test_compose.py",
    "tests/dashboard/test_markup.py",
]
LAST_FOLDER = "tests/model/"  # its files are short, so the processes end together
MEMORY = Path("/dev/shm")

if "PYTEST_XDIST_WORKER" in os.environ:  # processes that each take every core slow all of them
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)

os.environ["BRANDTIDE_PRETRAINED"] = "false"  # the tests of those models turn it on

# Or each child process, and each opening of a database, would compile the same modules again.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# Every commit waits for the disk, and no test cuts the power.
if "TMPDIR" not in os.environ and os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 2**32:
    tempfile.tempdir = str(MEMORY)

share_compiled_statements()

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


def is_slow(item):
    """Whatever needs a database server or a browser is. Other tests say so themselves."""
    return "postgres" in item.name.partition("[")[2] or not {"postgres_server", "browser"}.isdisjoint(item.fixturenames)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in filter(is_slow, items):
        item.add_marker(pytest.mark.slow)

    def place(item):
        file = item.nodeid.partition("::")[0]
        return FIRST_FILES.index(file) if file in FIRST_FILES else len(FIRST_FILES) + file.startswith(LAST_FOLDER)

    items.sort(key=place)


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


@contextmanager
def connected(settings):
    db = connect(settings.database)
    yield db
    db.engine.dispose()


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    """The database has no tables, unless the test also opens it as `db`."""
    home, is_opened = tmp_path / "home", "db" in request.fixturenames
    if request.param == "sqlite":
        yield Settings(home=shutil.copytree(request.getfixturevalue("migrated_home"), home) if is_opened else home)
        return
    template = request.getfixturevalue("migrated_database") if is_opened else "template1"
    server, name = request.getfixturevalue("postgres_server"), f"test_{uuid.uuid4().hex}"
    yield Settings(home=home, database_url=server.new_database(name, template))
    server.drop_database(name)


@pytest.fixture
def db(settings):
    with connected(settings) as opened:
        yield opened


@pytest.fixture
def product(db):
    """The API and the worker's steps, on each database in turn."""
    return Product(db)


@pytest.fixture
def embedded(tmp_path, migrated_home):
    """The same on SQLite alone, for tests of what the model does."""
    with connected(Settings(home=shutil.copytree(migrated_home, tmp_path / "home"))) as opened:
        yield Product(opened)


@pytest.fixture(scope="session")
def prepared():
    """`prepared(product, build)` returns the market that `build(product)` makes. Later tests get a copy of it."""
    with Snapshots() as snapshots:
        yield snapshots.prepared


@pytest.fixture
def gpu(monkeypatch):
    """A simulated GPU, which the settings `auto` and `cuda` find."""
    monkeypatch.setattr(devices, "count_gpus", lambda setting: int(setting != "cpu"))
    monkeypatch.setattr(devices, "_rests_until", {})
    monkeypatch.setattr(torch, "Generator", Generator)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    with SimulatedGpu() as simulated_gpu:
        yield simulated_gpu
