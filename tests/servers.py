"""Postgres and Redis servers that live as long as the tests."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest


def need(what, found):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=90, longest_pause=0.4):
    """Ask ever less often, since asking takes the cores from what is awaited."""
    deadline, pause = time.monotonic() + seconds, 0.05
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
        pause = min(pause * 1.2, longest_pause)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, folder):
        on_path = shutil.which("initdb")
        found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.programs, self._folder, self.port = need("Postgres", found)[-1].parent, folder, free_port()
        self.url = f"postgresql://test@127.0.0.1:{self.port}"
        self._user = "nobody" if os.geteuid() == 0 else None  # Postgres will not start as root
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self._run("pg_ctl", "--wait", "--log", f"{self._folder}/log", "--options", options, "start")

    def crash(self):
        self._run("pg_ctl", "--mode=immediate", "stop")

    def execute(self, statement):
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, name, template="template1"):
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{self.url}/{name}"

    def drop_database(self, name):
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _run(self, program, *words):
        command = [self.programs / program, "--pgdata", f"{self._folder}/data", *words]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def throwaway_postgres():
    with TemporaryDirectory(prefix="brandtide-postgres-") as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.crash()


class Redis:
    PASSWORD = "redis-password"

    def __init__(self, command=("redis-server", "--save", "", "--requirepass", PASSWORD)):
        need("Redis", shutil.which("redis-server"))
        self.port = free_port()
        self.url = f"redis://:{self.PASSWORD}@127.0.0.1:{self.port}/0"
        self._command = [*command, "--bind", "127.0.0.1", "--port", str(self.port)]

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port))

    def crash(self):
        """It keeps nothing on disk, so this also wipes it."""
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
