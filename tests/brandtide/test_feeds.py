import io
import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from brandtide.commands import feeds as command
from service.intake.feeds.services import SERVICES
from tests.stand_ins import LINKS, TRUSTPILOT_KEY, entries, send, stand_in
from tests.store_stand_ins import BUCKET, ISSUER, KEY_ID, google_key, own_app, pem, play_report


@pytest.fixture
def services(home, migrated_home, monkeypatch):
    shutil.copytree(migrated_home, home)
    for kind, service in SERVICES.items():
        monkeypatch.setitem(SERVICES, kind, replace(service, pause=timedelta(0)))
    with stand_in() as services:
        monkeypatch.setenv("BRANDTIDE_FEED_MIRROR", services.url)
        monkeypatch.setenv("BRANDTIDE_WEBHOOK_ALLOW", "127.0.0.1/32")
        yield services


@pytest.mark.slow
def test_pasted_links_make_a_market(brandtide, services):
    links = [f"https://apps.apple.com/us/app/{name}/id{app}" for app, name in (("1", "acme"), ("2", "bolt-notes"))]
    for app in "12":
        services.add("app_store", entries(20, datetime.now(UTC), timedelta(days=3), rating=int(app)), f"{app}/us")
    assert "20 reviews in the first page" in brandtide("feeds", "--market", "m", "--preview", *links).out
    services.files["/sheet"] = "brand,date,rating\nCove,2026-05-01,4"
    assert "1 review in the file" in brandtide("feeds", "--market", "m", "--preview", f"{services.url}/sheet").out
    assert brandtide("feeds", "--market", "m", "--add", *links, "no link").status == 1
    assert "no market" in brandtide("feeds", "--market", "m").err
    added = brandtide("feeds", "--market", "m", "--add", *links)
    ranking = added.out.rpartition("20 new.")[2]
    assert (added.status, ranking.index("Bolt Notes") < ranking.index("Acme")) == (0, True)
    for app in "12":
        services.add("app_store", entries(2, datetime.now(UTC), name="new"), f"{app}/us")
    assert brandtide("feeds", "--market", "m", "--poll").out.count("2 new.") == 2


def test_one_brand_is_never_given_to_a_link_that_names_another(brandtide, services):
    services.files["/sheet"] = "date,rating\n2026-05-01,4"
    services.add("app_store", entries(2, datetime.now(UTC)))
    words = "feeds", "--market", "m", "--json", "--preview", f"{services.url}/sheet", LINKS["app_store"]["url"]
    assert "once for each link" in brandtide(*words, "--brand", "Ours").err
    for brands, read in ((["--brand", "Ours", "--brand", ""], ["Ours", "Acme"]), (["--brand", "ACME"], ["ACME"] * 2)):
        assert [each["brand"] for each in json.loads(brandtide(*words, *brands).out)["items"]] == read


@pytest.mark.slow
def test_a_feed_is_mended_paused_undone_polled_and_removed(brandtide, services, monkeypatch):
    def feeds(*words):
        outcome = brandtide("feeds", "--market", "m", "--json", *words)
        return outcome.status, [feed["state"] for feed in json.loads(outcome.out)["items"]]

    services.add("trustpilot", entries(3, datetime.now(UTC)))
    shared = brandtide("feeds", "--market", "m", "--key", "k", "--add", LINKS["trustpilot"]["url"], services.url)
    assert ("lead to several" in shared.err, services.calls) == (True, [])
    assert feeds("--add", LINKS["trustpilot"]["url"], "--key", "wrong") == (1, ["failing"])
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{TRUSTPILOT_KEY}\n"))
    assert feeds("--change", 1, "--key", "-") == (0, ["up_to_date"])
    assert feeds("--pause", 1) == feeds("--poll") == (0, ["paused"])
    assert feeds("--resume", 1) == (0, ["up_to_date"])
    assert "Apex" in brandtide("feeds", "--market", "m", "--change", 1, "--brand", "Apex").out
    assert feeds("--undo", 1) == (0, ["paused"])
    assert "3 new." in brandtide("feeds", "--market", "m", "--resume", 1).out
    services.trouble = lambda handler, _: not send(handler, status=429, Retry_After=3600)
    assert feeds("--poll", 1) == (1, ["failing"])
    assert "asked for a rest" in brandtide("feeds", "--market", "m", "--poll").err
    assert feeds("--remove", 1) == (0, [])


def test_a_poll_that_was_cut_off_does_not_pass_for_the_one_asked_for(brandtide, services, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    services.add("steam", entries(150, datetime.now(UTC)))
    with monkeypatch.context() as patch:
        patch.setattr(command, "resting_until", interrupt)  # which is asked after each page
        assert brandtide("feeds", "--market", "m", "--add", LINKS["steam"]["url"]).status
    services.add("steam", entries(2, datetime.now(UTC), name="new"))
    assert "2 new." in brandtide("feeds", "--market", "m", "--poll").out


def test_ones_own_apps_are_added_with_their_key_files(brandtide, services, tmp_path):
    now, key = datetime.now(UTC), tmp_path / "key"
    services.add("google_play", entries(3, now, text="Good"))
    services.add("app_store_connect", entries(4, now, text="Fine"))
    services.reports["202401"] = play_report(entries(2, now - timedelta(days=30), name="old", text="Bad"))
    words = "feeds", "--market", "m", "--key-file", key, "--add"
    play = *words, own_app("google_play")["url"], "--brand", "Acme", "--bucket", f"gs://{BUCKET}/reviews/"
    assert "No such file" in brandtide(*play).err
    key.write_text(google_key())
    assert "5 new." in brandtide(*play).out
    changed = brandtide("feeds", "--market", "m", "--json", "--change", 1, "--bucket", "")
    assert json.loads(changed.out)["items"][0]["options"] == {}
    key.write_text(pem("apple"))
    ids = "--key-id", KEY_ID, "--issuer-id", ISSUER
    assert "4 new." in brandtide(*words, LINKS["app_store"]["url"], "--kind", "app_store_connect", *ids).out
