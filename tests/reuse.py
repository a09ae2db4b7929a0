"""Work that many tests would repeat, done once in each process."""

import sqlite3
import uuid
from contextlib import ExitStack, closing

import psycopg
from sqlalchemy import Engine, event
from sqlalchemy.util import LRUCache

from tests.harness import Market


class _CompiledStatements:
    """SQLAlchemy's keys begin with an engine's own dialect object. Here its name will do."""

    def __init__(self):
        self._compiled = LRUCache(3000)

    def get(self, key):
        return self._compiled.get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        self._compiled[key[0].name, *key[1:]] = compiled


def share_compiled_statements():
    """Each test has an engine of its own, which would compile every statement anew."""
    shared = _CompiledStatements()
    event.listen(Engine, "engine_connect", lambda connection: connection.execution_options(compiled_cache=shared))


class Snapshots(ExitStack):
    """Copies of a database and its clock, as a function left them."""

    def __init__(self):
        super().__init__()
        self._taken = {}

    def prepared(self, product, build):
        """The product must be unused. `build` is a module's function that takes it, and makes the market "m"."""
        engine = product.db.engine
        if (key := (build, engine.name)) in self._taken:
            snapshot, product.now = self._taken[key]
            self._restore(engine, snapshot)
        else:
            build(product)
            self._taken[key] = self._take(engine), product.now
        return Market(product, "m")

    def _take(self, engine):
        engine.dispose()
        if engine.name == "sqlite":
            snapshot = self.enter_context(closing(sqlite3.connect(":memory:")))
            with closing(sqlite3.connect(engine.url.database)) as file:
                file.backup(snapshot)
        else:
            snapshot = f"snapshot_{uuid.uuid4().hex}"
            _on_its_server(engine, f"CREATE DATABASE {snapshot} TEMPLATE {engine.url.database}")
        return snapshot

    def _restore(self, engine, snapshot):
        engine.dispose()
        if engine.name == "sqlite":
            with closing(sqlite3.connect(engine.url.database)) as file:
                snapshot.backup(file)
        else:
            _on_its_server(engine, f"DROP DATABASE {engine.url.database} WITH (FORCE)")
            _on_its_server(engine, f"CREATE DATABASE {engine.url.database} TEMPLATE {snapshot}")


def _on_its_server(engine, statement):
    with psycopg.connect(str(engine.url.set(drivername="postgresql", database="postgres")), autocommit=True) as server:
        server.execute(statement)
