"""The manual names every setting and command, all that it names exists, and its examples run."""

import re
import shlex
from argparse import _SubParsersAction
from datetime import UTC, datetime
from pathlib import Path

from fastapi.testclient import TestClient

from brandtide.parser import build_parser
from service.admin.markets import NewMarket
from service.base.settings import Settings
from service.records.alert_settings import AlertSettings
from tests.internet import URL

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands_of(parser):
    groups = [action.choices for action in parser._actions if isinstance(action, _SubParsersAction)]
    return {name: command for group in groups for name, command in group.items()}


def options_of(parser):
    return set(parser._option_string_actions).union(*map(options_of, commands_of(parser).values()))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_setting_and_command_is_documented():
    names = [
        *(field.alias for field in Settings.model_fields.values()),
        *NewMarket.model_fields,
        *AlertSettings.model_fields,
        *commands_of(build_parser()),
    ]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def test_the_named_options_exist():
    guides = "\n".join(page.read_text(encoding="utf-8") for page in PAGES if page.name != "figures.md")  # benchmarks'
    named = set(re.findall(r"`(--[a-z-]+)", guides))
    assert len(named) > 10
    assert named - options_of(build_parser()) == set()


def test_the_named_calls_exist(embedded):
    paths = embedded.client.get("/openapi.json").json()["paths"]
    calls = {(method.upper(), path.removeprefix("/v1/markets/{market}")) for path in paths for method in paths[path]}
    named = set(re.findall(r"`(GET|POST|PATCH|DELETE) (/[^`?]+)", MANUAL))
    assert len(named) > 10
    assert named - calls - {("POST", "/mcp")} == set()


def test_the_examples_commands_are_understood():
    blocks = re.findall(r"```sh\n(.*?)```", MANUAL.replace("\\\n", ""), re.DOTALL)
    lines = [line for block in blocks for line in block.splitlines() if line.startswith("brandtide ")]
    commands = [shlex.split(line.partition(" > ")[0], comments=True) for line in lines if "--help" not in line]
    assert len(commands) > 20
    for words in commands:
        assert build_parser().parse_args(words[1:]).module


def test_links_lead_to_files_and_headings():
    pattern = re.compile(r"\]\((?!https:)([^)#]*)#?([^)]*)\)")
    links = [
        (page.parent / file if file else page, anchor)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for file, anchor in pattern.findall(page.read_text(encoding="utf-8"))
    ]
    assert any(anchor for _, anchor in links)
    assert [target for target, _ in links if not target.exists()] == []
    assert [(target, anchor) for target, anchor in links if anchor and anchor not in anchors_of(target)] == []


def test_the_documented_receiver_accepts_a_real_message_and_no_forged_one(embedded, monkeypatch):
    embedded.now, market, receiver = datetime.now(UTC), embedded.market(), {}
    monkeypatch.setenv("WEBHOOK_SECRET", market.ok("POST", "/webhooks", {"url": URL})["secret"])
    market.ok("POST", "/webhooks/1/test")
    embedded.deliver()
    [sent] = embedded.internet.requests
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], receiver)
    replies = (
        TestClient(receiver["app"]).post("/hook", content=body, headers=sent.headers) for body in (sent.content, b"{}")
    )
    assert [reply.status_code for reply in replies] == [200, 401]
