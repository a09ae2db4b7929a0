"""The manual names every setting, option and call, and its example runs."""

import re
import shlex
from argparse import _SubParsersAction
from datetime import UTC, datetime
from pathlib import Path

from fastapi.testclient import TestClient

from brandtide.parser import build_parser
from service.admin.markets import NewMarket
from service.base.settings import Settings
from tests.internet import URL

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def words_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, _SubParsersAction):
            for name, command in action.choices.items():
                yield name
                yield from words_of(command)


def test_every_setting_and_option_is_documented():
    names = [
        *(f"`{field.alias}`" for field in Settings.model_fields.values()),
        *(f"`{name}`" for name in NewMarket.model_fields),
        *set(words_of(build_parser())) - {"-h", "--help"},
    ]
    assert [name for name in names if name not in MANUAL] == []


def test_the_examples_commands_are_understood():
    lines = [line for block in re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL) for line in block.splitlines()]
    commands = [shlex.split(line.partition(" > ")[0], comments=True) for line in lines if line.startswith("brandtide ")]
    assert len(commands) > 20
    for words in commands:
        assert build_parser().parse_args(words[1:]).module


def test_links_lead_to_headings():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    pattern = re.compile(r"\]\((?!https:)([^)#]*)#([^)]+)")
    links = [
        (page, *link) for page in [*PAGES, ROOT / "CHANGELOG.md"] for link in pattern.findall(page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if link[2] not in anchors(link[0].parent / link[1] if link[1] else link[0])] == []


def test_every_call_is_documented(embedded):
    paths = embedded.client.get("/openapi.json").json()["paths"]
    assert [path for path in paths if f"{path.removeprefix('/v1/markets')}`" not in MANUAL] == []


def test_links_lead_to_files():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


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
