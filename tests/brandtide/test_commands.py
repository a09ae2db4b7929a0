import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from brandtide.commands import serve
from brandtide.runtime import open_database
from service.base.keys import create_key
from service.base.settings import Settings
from tests.brandtide.files import write_csv
from tests.harness import Product, analysable, monthly, review, simulated, stars
from tests.multilingual import bank_reviews


@pytest.mark.slow
def test_import_then_rankings_topics_and_rebuild(brandtide, settings, monkeypatch):
    monkeypatch.setenv("BRANDTIDE_DATABASE_URL", settings.database_url or "")
    imported = brandtide("import", write_csv("reviews.csv", simulated()), "--market", "m")
    assert imported.status == 0
    ranking = [line.split()[:6] for line in brandtide("rankings", "--market", "m").out.splitlines() if "+0." in line]
    from_stars = [
        line.split()[:6] for line in imported.out.partition("The texts have")[0].splitlines() if "+0." in line
    ]
    assert from_stars == ranking != []
    assert imported.out.index("Aurelio") < imported.out.index("Foamstone")

    topics = json.loads(brandtide("topics", "--market", "m", "--polarity", "-1", "--json").out)["items"]
    quotes = [topic["quote"][:20] for topic in topics if topic["quote"]]  # a topic may hold no complaint
    shown = brandtide("topics", "--market", "m", "--polarity", "-1").out
    assert (len(quotes) >= 7, [quote for quote in quotes if quote not in shown]) == (True, [])
    assert "Complaint" in brandtide("topics", "--market", "m").out
    assert "polarity" in brandtide("topics", "--market", "m", "--polarity", "3").err

    assert json.loads(brandtide("rebuild", "--market", "m", "--json").out)["state"] == "up_to_date"
    assert json.loads(brandtide("topics", "--market", "m", "--polarity", "-1", "--json").out)["items"] == topics


@pytest.mark.slow
def test_an_import_ends_by_telling_of_the_languages_that_it_found(brandtide):
    rows = bank_reviews("fr", 130) + bank_reviews("nl", 110)
    told = brandtide("import", write_csv("reviews.csv", [*rows, rows[0] | {"id": 1, "text": "..."}]), "--market", "m")
    assert "130 in French, 110 in Dutch. 1 had no readable word." in told.err


@pytest.mark.slow
def test_priorities_lead_to_their_reviews(brandtide):
    brandtide("import", write_csv("reviews.csv", simulated()), "--market", "m")
    chosen = "--market", "m", "--brand", "Cinderpot", "--since", "2026-04"
    first = json.loads(brandtide("priorities", *chosen, "--rivals", "Aurelio", "Emberly", "--json").out)["items"][0]
    assert "Nobody" in brandtide("priorities", *chosen, "--rivals", "Nobody").err
    assert first["name"] in brandtide("export", "priorities", *chosen[:4], "--rivals", "Aurelio").out

    complaints = "reviews", *chosen, "--topic", first["name"], "--verdict", "complaint"
    assert len(json.loads(brandtide(*complaints, "--limit", "500", "--json").out)["items"]) == first["complaints"]
    one = brandtide(*complaints, "--limit", "1")
    assert re.search(rf"complaint +.*{first['name']}", one.out)
    assert brandtide(*complaints, "--limit", "1", "--cursor", one.err.split("--cursor ")[1].split()[0]).out not in (
        "",
        one.out,
    )
    assert brandtide("reviews", "--market", "m", "--q", "zebra").out == "No review matches.\n"


@pytest.mark.slow
def test_a_problem_is_previewed_made_listed_shown_and_marked_as_fixed(brandtide):
    def problems(*options):
        return brandtide("problems", "--market", "m", *options)

    brandtide("import", write_csv("reviews.csv", simulated()), "--market", "m")
    name, chosen = "The lid dribbles", ("--brand", "Cinderpot", "--since", "2026-04", "--rivals", "Aurelio,Emberly")
    assert "cracked and dribbles" in problems("--preview", name).out
    assert re.search(rf"{name} +defined +shown", problems("--define", name).out)
    [own] = (each for each in json.loads(problems(*chosen, "--json").out)["items"] if each["name"] == name)
    for shown in (problems(*chosen), brandtide("priorities", "--market", "m", *chosen)):
        assert re.search(rf"{name} +{own['reviews']} +{own['rate']:.1%} +{own['rivals_rate']:.1%}", shown.out)
    reviews = brandtide("reviews", "--market", "m", *chosen[:4], "--problem", name, "--limit", "500")
    assert reviews.out.count("\nReview ") + 1 == own["reviews"]
    assert "fixed on 2026-06-01" in problems("--fixed-on", name, "2026-06-01").out
    assert "Fixed on 2026-06-01: its rate was" in problems("--problem", name, *chosen).out
    assert name in brandtide("export", "problems", "--market", "m", *chosen[:2]).out
    assert [problems(*refused).status for refused in (["--fixed-on", name, "soon"], ["--hide", "Lid"])] == [1, 1]


@pytest.mark.slow
def test_topics_are_previewed_defined_and_edited(brandtide):
    def topics(*options):
        return brandtide("topics", "--market", "m", *options)

    def edit(*options):
        [topic] = json.loads(topics(*options, "--json").out)["items"]
        return topic

    def reviews():
        return json.loads(brandtide("reviews", "--market", "m", "--topic", "money", "--limit", "500", "--json").out)[
            "items"
        ]

    brandtide("import", write_csv("reviews.csv", simulated()), "--market", "m")
    assert "refused a refund" in topics("--preview", "refund").out
    own = edit("--define", "Refunds", "refund")
    assert edit("--rename", "Refunds", "Money")["name"] == "Money"
    assert len(reviews()) == json.loads(topics("--preview", "refund", "--json").out)["reviews"]

    first = next(each for each in reviews() if each["text"].count("refund") == 1)
    place = next(str(at) for at, passage in enumerate(first["passages"]) if own["id"] in passage["topics"])
    for option, belongs in (("--does-not-belong", False), ("--belongs", True)):
        edit(option, "Money", first["id"], place, "--brand", first["brand"])
        assert (first["id"] in [each["id"] for each in reviews()]) == belongs

    assert edit("--phrases", str(own["id"]), "refund", "receipt")["phrases"] == ["refund", "receipt"]
    assert edit("--merge", "Money", "1")["id"] == 1
    assert re.search(r"Money +defined +merged into 1 +refund", topics("--settings").out)
    assert [edit(option, "Money")["shown"] for option in ("--show", "--hide")] == [True, False]
    assert "is deleted" in topics("--delete", "Money").out
    assert edit("--rename", "1", "Mine")["name"] != edit("--rename", "1", "")["name"]
    for refused in (["--hide", "Money"], ["--define", "Bare"], ["--belongs", "1", "x", "y"], ["--brand", "Aurelio"]):
        assert topics(*refused).status == 1


def test_alerts_lists_and_replays(brandtide):
    mixed = monthly([10] * 3, last="2026-05", brand="Mixed", source="shop") + monthly([50], brand="Mixed", source="app")
    reviews = mixed + monthly([10] * 5 + [40], source="shop") + monthly([10] * 5 + [20], brand="Mild", source="shop")
    brandtide("import", write_csv("reviews.csv", reviews), "--market", "m")

    def brands(*options):
        return [
            row["brand"] for row in json.loads(brandtide("alerts", "--market", "m", "--json", *options).out)["items"]
        ]

    assert (brands("--sensitivity", "high"), brands(), brands("--status", "settled")) == (
        ["Acme", "Mild"],
        ["Acme"],
        [],
    )
    shown = brandtide("alerts", "--market", "m").out
    assert re.search(r"2026-06 +Acme +-0.60 +100 +open", shown)
    assert "of mix: Mixed, 2026-06" in shown
    assert "least_change" in brandtide("alerts", "--market", "m", "--least-change", "nan").err


def test_a_surge_is_told_by_its_count_and_chosen_by_its_kind(brandtide):
    calm = [row for day in range(1, 31) for row in stars(f"2026-04-{day:02}", 2, of=4)]
    brandtide("import", write_csv("reviews.csv", calm + stars("2026-05-01", 30, of=32)), "--market", "m")

    for replay in ((), ("--sensitivity", "high")):
        shown = brandtide("alerts", "--market", "m", "--kind", "surge", *replay).out
        assert "Acme: a surge of complaints" in shown
        assert "30 complaints on 1 May 2026, where 2 is usual." in shown
        assert "Changes in score" not in shown
        assert brandtide("alerts", "--market", "m", "--kind", "topic", *replay).out.endswith(": none.\n")


def test_a_brands_name_cannot_steer_the_terminal(brandtide):
    shown = brandtide("import", write_csv("reviews.csv", [review(brand="[/bold]\x1b[2J:smile:")]), "--market", "m").out
    assert "[/bold]\N{REPLACEMENT CHARACTER}[2J:smile:" in shown


@pytest.mark.parametrize("command", ["worker", "scheduler"])
def test_celery_commands_need_a_broker(brandtide, command):
    assert "BRANDTIDE_BROKER_URL is not set" in brandtide(command).err


def test_a_market_is_renamed(brandtide):
    Path("a.csv").write_text("brand,date,rating\nAcme,2026-04-01,5\n")
    brandtide("import", "a.csv", "--market", "tea")
    listed = brandtide("markets", "--rename", "tea", "herbs").out
    assert ("herbs" in listed, "tea" in listed) == (True, False)
    assert "no market named" in brandtide("markets", "--rename", "tea", "pots").err


def test_keys(brandtide):
    secret = brandtide("keys", "create", "--name", "shop", "--scope", "ingest", "--scope", "read").out.strip()
    assert brandtide("keys", "revoke", "1").status == 0
    listed = brandtide("keys", "list").out
    assert (secret[:3], "ingest, read" in listed, secret in listed) == ("bt_", True, False)
    assert "no key 2" in brandtide("keys", "revoke", "2").err


def test_a_key_is_made_for_markets_that_exist_and_listed_with_their_present_names(brandtide, home):
    with open_database(Settings(home=home)) as db:
        product = Product(db)
        tea, pots, _ = map(product.market, ("tea", "pots", "other"))
        refused = brandtide("keys", "create", "--market", "tea", "--market", "typo")
        assert refused == (1, "", "brandtide: There is no market named 'typo'.\n")
        assert brandtide("keys", "create", "--market", "").status == 1
        made = brandtide("keys", "create", "--market", "tea", "--market", "pots", "--market", "tea")
        assert "Key 1 (read) for tea, pots," in made.err
        listed = product.client.get("/v1/markets", headers={"Authorization": f"Bearer {made.out.strip()}"})
        assert [market["name"] for market in listed.json()["items"]] == ["pots", "tea"]
        brandtide("keys", "create", "--market", "pots")
        brandtide("keys", "create")
        tea.ok("PATCH", "", {"name": "chai"})
        pots.ok("DELETE")
    rows = [line.split() for line in brandtide("keys", "list").out.splitlines() if "read" in line]
    assert [row[2] for row in rows] == ["chai", "(deleted)", "(all)"]


def test_a_damaged_database_is_reported_in_a_line(brandtide, home):
    home.mkdir()
    (home / "brandtide.db").write_text("not a database" * 100)
    assert brandtide("keys", "list") == (1, "", "brandtide: the database failed: file is not a database\n")


def printed_and_loaded(*words):
    script = f"import sys, brandtide.cli\ntry: brandtide.cli.main({words})\nfinally: print(*sys.modules)"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()


def test_it_tells_its_version():
    assert printed_and_loaded("--version")[:2] == ["brandtide", version("brandtide")]


def test_help_imports_nothing_heavy():
    loaded = printed_and_loaded("import", "--help")
    assert "--dry-run" in loaded
    assert {"torch", "numpy", "sqlalchemy", "fastapi", "importlib.metadata"}.isdisjoint(loaded)


@pytest.mark.slow
def test_a_ranking_imports_only_what_reads_it(brandtide):
    brandtide("import", write_csv("reviews.csv", [review()]), "--market", "m")
    loaded = printed_and_loaded("rankings", "--market", "m")
    assert "Rank" in loaded
    assert {"numpy", "alembic", "psycopg", "simplemma", "fastapi"}.isdisjoint(loaded)


@pytest.mark.slow
def test_the_analyses_are_turned_on_worked_out_and_printed(brandtide, tmp_path):
    (tmp_path / "reviews.json").write_text(json.dumps(analysable()))
    brandtide("import", "reviews.json", "--market", "m")
    assert "--turn-on" in brandtide("tags", "--market", "m").err

    first = json.loads(brandtide("tags", "--market", "m", "--turn-on", "--json").out)["items"][0]["phrase"]
    assert first in brandtide("tags", "--market", "m").out
    assert first not in brandtide("tags", "--market", "m", "--incoherent", first).out
    assert "Themes and refund" in brandtide("outcomes", "--market", "m", "--turn-on").out
    assert "Cinderpot Max" in brandtide("neighbours", "--market", "m", "--turn-on", "--product", "Cinderpot Mini").out


def test_on_windows_every_command_points_to_wsl(brandtide, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        with pytest.raises(SystemExit, match="WSL"):
            brandtide("serve")


def test_the_first_start_makes_an_admin_key_though_another_key_exists(embedded, capsys):
    with embedded.db.write() as session:
        create_key(session, "shop", ["ingest"], embedded.now)
    for _ in range(2):
        serve._make_first_key(embedded.db)
    assert capsys.readouterr().out.count("Your admin key") == 1
