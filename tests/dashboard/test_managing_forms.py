"""Refused and repeated forms, what is counted before an undo, and which choices are recalled. Without a browser."""

import html
import json
import re
from io import BytesIO

from service.admin.undoing import count_undoing, get_import
from service.base.keys import list_keys
from service.intake.imports.files import File
from service.intake.imports.recalling import recall_choices
from service.records.markets import get_market
from tests.dashboard.test_access import browser, new_key
from tests.harness import KEY, review

SETTINGS = {"id": 1, "slice": "month", "language": "en", "timezone": "UTC", "lowest": 1, "highest": 5}
SETTINGS |= {"mode": "supervised", "pretrained": "auto", "warm_up": 3000}


def signed_in(product, key=KEY):
    client = browser(product, key)
    client.headers["X-CSRF-Token"] = client.csrf
    return client


def test_only_an_admin_sees_these_pages(embedded):
    embedded.market().imported([review()])
    client = signed_in(embedded, new_key(embedded, "read", "ingest"))
    pages = "/keys", *(f"/markets/m/{page}" for page in ("settings", "settings/delete", "brands", "imports/undo?id=1"))
    assert {client.get(page).status_code for page in pages} == {403}
    assert client.post("/markets/m/imports/1/undo").status_code == 403
    assert ["Undo" in each.get("/markets/m/imports").text for each in (client, signed_in(embedded))] == [False, True]


def test_a_refused_form_keeps_what_was_typed_and_uses_the_pages_words(embedded):
    embedded.market().post([review(), review(brand="Bolt")]), embedded.market("taken")
    client = signed_in(embedded)
    token = {"csrf": client.headers.pop("X-CSRF-Token")}  # as a form sends it, and not a script
    for path, form, status, said in (
        ("/markets/m/settings", SETTINGS | {"name": "a/b"}, 422, "“Name” must be up to 64"),
        ("/markets/m/settings", SETTINGS | {"name": "taken"}, 409, "already a market named"),
        ("/markets/m/settings", SETTINGS | {"name": "m", "warm_up": "x"}, 422, "“Ratings to learn from”"),
        ("/markets/m/brands", {"do": "rename", "brand": "Acme", "name": "BOLT"}, 409, "merge them instead"),
        ("/markets/m/brands", {"brand": "Acme", "name": "Acme"}, 422, "two different brands"),
        ("/keys", {"name": "Shop", "scope": "read", "limited": "true"}, 422, "at least one market"),
        ("/keys", {"name": " ", "scope": "ingest"}, 422, "“Name” is blank"),
    ):
        reply = client.post(path, data=form | token)
        assert (reply.status_code, said in reply.text, f'action="{path}"' in reply.text) == (status, True, True), form
        to_put_back = json.loads(html.unescape(re.search('data-form="(.*?)"', reply.text)[1]))
        assert dict(to_put_back["fields"]) == {name: str(value) for name, value in form.items()}


def test_a_form_that_is_sent_twice_does_nothing_twice(product):
    market, client = product.market(), signed_in(product)
    market.imported([review(brand=name) for name in ("Acme", "Bolt", "Cog")])

    def twice(path, **form):
        first, second = (client.post(path, data=form) for _ in range(2))
        assert (first.status_code, second.status_code) == (303, 303), form
        assert first.headers["location"] == second.headers["location"]

    twice("/markets/m/brands", do="merge", brand="Acme", name="Bolt")
    twice("/markets/m/brands", do="split", brand="Acme", name="Bolt")
    twice("/markets/m/brands", do="rename", brand="Bolt", name="Nut")
    cog = re.search(r'name="id" value="(\d+)"', client.get("/markets/m/brands?delete=Cog").text)[1]
    twice("/markets/m/brands", do="delete", id=cog)
    assert [(each["name"], each["reviews"]) for each in market.items("/brands")] == [("Acme", 1), ("Nut", 1)]
    twice("/markets/m/imports/1/undo")
    twice("/markets/m/settings", name="n", **SETTINGS)
    twice("/markets/n/settings/delete", id=1)
    product.market("n")
    assert client.post("/markets/n/settings/delete", data={"id": 1}).status_code == 409

    twice("/keys", nonce="one form", name="Shop", scope="read")
    assert ["bt_" in client.get("/keys").text for _ in range(2)] == [True, False]
    with product.db.read() as session:
        [key] = list_keys(session)
    twice(f"/keys/{key.id}/revoke")


def test_the_last_key_that_can_make_keys_is_not_revoked(embedded):
    embedded.client.app.state.admin_key = None
    client = signed_in(embedded, new_key(embedded, "admin"))
    assert client.post("/keys/1/revoke").status_code == 409
    new_key(embedded, "admin")
    assert "signed in with this key" in client.get("/keys?revoke=1").text
    assert client.post("/keys/1/revoke").status_code == 303


def test_an_undo_is_counted_as_it_turns_out(product):
    market = product.market()
    for ids, rating in (("abc", 1), ("bcde", 2), ("ce", 3)):
        market.imported([review(id=f"a-long-unique-id-{n}", text=f"Review {n}", rating=rating) for n in ids])
    for import_id, expected in ((2, (1, 1)), (3, (1, 1)), (1, (3, 0))):
        with product.db.read() as session:
            counted = count_undoing(session, get_import(session, get_market(session, "m"), import_id))
        before = {each["id"]: each["rating"] for each in market.items("/reviews")}
        market.ok("DELETE", f"/imports/{import_id}")
        after = {each["id"]: each["rating"] for each in market.items("/reviews")}
        assert counted[:2] == expected == (len(before) - len(after), len(after.items() - before.items()))


def test_a_brand_source_and_scale_are_recalled_only_where_the_files_name_tells_them(embedded):
    market, content = embedded.market(), b"date,rating\n2026-05-01,4\n"
    embedded.market("other")

    def store(name, brand, scale):
        options = {"brand": brand, "source": "Shop", "scale": scale, "date_order": "dmy"}
        embedded.client.post(f"{market.path}/imports", files={"file": (name, content)}, params=options)

    def recalled(name, content=content, market="m"):
        with embedded.db.read() as session:
            found = get_market(session, market)
        choices = recall_choices(embedded.db, found, File.of(name, BytesIO(content)))
        return choices and tuple(map(choices.options.get, ("brand", "source", "scale")))

    store("app_123_week28.csv", "Acme", "1-10"), store("export.csv", "Bolt", "0-5"), store("export.csv", "Cog", "1-5")
    market.ok("PATCH", "/brands/Acme", {"name": "Acme Ltd"})
    names = "app_123_week29.csv", "app_456_week29.csv", "export.csv", "Bolt in June.csv", "bolt-and-cog.csv"
    assert list(map(recalled, names)) == [
        ("Acme Ltd", "Shop", "1-10"),
        (None, None, None),
        (None, "Shop", None),
        ("Bolt", "Shop", "0-5"),
        (None, "Shop", None),
    ]
    assert recalled("export.csv", b"day,stars\n2026-05-01,4\n") is recalled("export.csv", market="other") is None
    market.ok("DELETE", "/imports/3")
    assert recalled("export.csv") == ("Bolt", "Shop", "0-5")
