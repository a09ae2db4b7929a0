"""Messages lead to the dashboard."""

import html
import json
from dataclasses import replace
from email import message_from_bytes, policy

import pytest

from service.base.errors import Invalid
from service.base.settings import Settings
from service.outbound.webhooks.chat import slack_message, teams_message
from service.outbound.webhooks.mail import mail_message
from service.outbound.webhooks.messages import Message, Paragraph
from tests.dashboard.test_access import browser
from tests.harness import KEY, NOW, monthly
from tests.internet import URL
from worker.jobs import Worker

SITE = "https://brandtide.example.com"


def test_an_alert_a_digest_and_a_test_link_to_their_pages_and_the_digest_names_its_market(embedded):
    configured = Worker.of(embedded.db, Settings.from_environment({"BRANDTIDE_URL": f"{SITE}/"}))
    embedded.worker = replace(embedded.worker, dashboard_url=configured.dashboard_url)
    market = embedded.market("kettles")
    for form in ("json", "slack"):
        market.ok("POST", "/webhooks", {"url": URL, "format": form})
    market.load(monthly([10] * 5 + [60], brand="A&B"))
    sent = embedded.wait(minutes=1)
    for path in ("1/digest", "2/digest", "1/test"):
        market.ok("POST", f"/webhooks/{path}")
    sent += embedded.wait(minutes=1)

    pages = ["/alerts?only=A%26B", "/brief?brand=A%26B&slice=2026-06", ""]
    links = [f"{SITE}/markets/kettles{page}" for page in pages]
    assert [each["url"] for each in sent if "data" in each] == links
    reader = browser(embedded, KEY)
    assert all("A&amp;B" in reader.get(link.removeprefix(SITE)).raise_for_status().text for link in links)
    alert, digest = (each for each in sent if "blocks" in each)
    for message, link in ((alert, links[0]), (digest, links[1])):
        assert message["blocks"][-1]["text"]["text"] == f"<{html.escape(link)}|Open in brandtide>"
    assert digest["text"].startswith("kettles: A&amp;B in Jun")


@pytest.mark.parametrize("text", ["Short.", "Long. " * 150])
def test_the_link_outlasts_a_message_that_is_cut_short(text):
    message = Message("Title", [Paragraph(text)] * 80, link := f"{SITE}/?a=1&b={'2' * 1_900}")
    blocks, teams = slack_message(message)["blocks"], teams_message(message)
    assert len(blocks) <= 50
    assert html.escape(link) in blocks[-1]["text"]["text"]
    assert teams["attachments"][0]["content"]["actions"][0]["url"] == link
    assert len(json.dumps(teams, separators=",:")) < 28_000
    mail = message_from_bytes(mail_message(message, ["ann@example.com"], NOW), policy=policy.default)
    assert link in mail.get_body(["plain"]).get_content()
    assert f'href="{html.escape(link)}"' in mail.get_body(["html"]).get_content()


@pytest.mark.parametrize("url", ["brandtide.example.com", f"{SITE}/?a=1", "javascript:alert(1)"])
def test_an_address_that_would_make_broken_links_is_refused(url):
    with pytest.raises(Invalid, match="BRANDTIDE_URL: must look like"):
        Settings.from_environment({"BRANDTIDE_URL": url})
