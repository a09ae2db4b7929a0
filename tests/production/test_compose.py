"""docker-compose.yml, without a Docker engine: its commands run on this machine, and only addresses are changed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.harness import KEY
from tests.production.stack import FALL, HISTORY, Stack
from tests.servers import Redis, need, wait_for

ROOT = Path(__file__).parents[2]
SECRETS = {"POSTGRES_PASSWORD": "postgres-password", "REDIS_PASSWORD": Redis.PASSWORD, "BRANDTIDE_API_KEY": KEY}
VARIABLES = SECRETS | {"BRANDTIDE_WEBHOOK_ALLOW": "127.0.0.1/32", "BRANDTIDE_PRETRAINED": "'false'"}  # as YAML
VARIABLES |= {"BRANDTIDE_SMTP_URL": '""', "BRANDTIDE_SMTP_FROM": '""', "BRANDTIDE_URL": '""'}


def config(variables):
    command = [need("docker-compose", shutil.which("docker-compose")), "--profile", "gpu", "config"]
    return subprocess.run(
        command, cwd=ROOT, env={"PATH": os.environ["PATH"]} | variables, capture_output=True, text=True
    )


@pytest.mark.slow
def test_the_file_is_valid_publishes_the_api_alone_and_has_no_default_secret():
    checked = config(SECRETS)
    assert checked.returncode == 0, checked.stderr
    services = yaml.safe_load(checked.stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]
    small_torch = {name for name, service in services.items() if "args" in service.get("build", {})}
    assert small_torch == {"migrate", "api", "scheduler", "light", "fit"}
    for missing in SECRETS:
        refused = config(SECRETS | {missing: ""})
        assert (refused.returncode != 0, missing in refused.stderr) == (True, True)


def test_its_commands_environment_and_health_checks_work(postgres_server, tmp_path):
    text = re.sub(r"\$\{(\w+):[^}]*\}", lambda name: VARIABLES[name[1]], (ROOT / "docker-compose.yml").read_text())
    postgres_server.execute("CREATE ROLE brandtide LOGIN")
    postgres_server.execute("CREATE DATABASE brandtide OWNER brandtide")
    with Redis(yaml.safe_load(text)["services"]["redis"]["command"]) as redis:
        text = text.replace("postgres:5432", f"127.0.0.1:{postgres_server.port}").replace(
            "redis:6379", f"127.0.0.1:{redis.port}"
        )
        urls = yaml.safe_load(text)["x-environment"]
        with Stack(tmp_path, urls["BRANDTIDE_DATABASE_URL"], urls["BRANDTIDE_BROKER_URL"]) as stack:
            services = yaml.safe_load(re.sub(r"\b8000\b", str(stack.port), text).replace("0.0.0.0", "127.0.0.1"))[
                "services"
            ]
            bare = {
                "PATH": f"{stack.environment['PATH']}{os.pathsep}{postgres_server.programs}",
                "OMP_NUM_THREADS": "1",  # other tests need the cores too
                "PGPORT": str(postgres_server.port),
            }

            def succeeds(name, command):
                return not subprocess.run(
                    command, env=bare | services[name]["environment"], cwd=tmp_path, capture_output=True
                ).returncode

            def is_healthy(name):
                command = services[name]["healthcheck"]["test"][1:]
                return succeeds(name, [command[0], "-p", str(redis.port), *command[1:]] if name == "redis" else command)

            ours = ["api", "scheduler", "light", "fit"]
            assert services.keys() == {*ours, "postgres", "redis", "migrate", "fit-gpu"}
            assert [is_healthy(name) for name in ("postgres", "redis", "api", "fit")] == [True, True, False, False]
            assert succeeds("migrate", services["migrate"]["command"])
            for name in ours:
                stack.start(name, *services[name]["command"], environment=bare | services[name]["environment"])
            stack.market("m").post(HISTORY + FALL).assert_unharmed()
            wait_for(lambda: all(map(is_healthy, ours)))
