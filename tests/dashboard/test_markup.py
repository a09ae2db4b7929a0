"""Markup in every field that users control stays text."""

from playwright.sync_api import expect

from tests.dashboard.charts import data_of, hover
from tests.harness import simulated
from tests.internet import URL, reply

MARKUP = """</script>"'><img src=x class=planted onerror=alert(1)>{b|{{7*7}}}"""


def test_planted_markup_stays_text(page, served, deliver):
    def planted(row):
        brand = MARKUP if row["brand"] == "Cinderpot" else row["brand"]
        fields = dict.fromkeys(("title", "source", "product", "category"), MARKUP)
        text = row["text"].replace(".", f" {MARKUP}.")
        return (
            row
            | fields
            | {
                "brand": brand,
                "id": MARKUP + row["id"],
                "text": text,
                "url": "javascript:alert(1)",
                "metrics": {"<img class=planted>": len(text)},
            }
        )

    def check(*texts):
        assert page.locator(".planted, [href^='javascript']").count() == 0
        for text in texts:
            expect(text).to_contain_text(MARKUP)

    market = served.market(warm_up=500, analyses=["tags", "outcomes", "neighbours"]).load(
        [*map(planted, simulated(per_month=70))]
    )
    for topic in market.items("/topics"):
        market.ok("PATCH", f"/topics/{topic['id']}", {"name": f"{MARKUP} {topic['id']}"})
    problem = market.without_problems().plant(MARKUP, "lid")
    market.ok("POST", "/webhooks", {"url": f"{URL}?{MARKUP.replace(' ', '')}"})
    market.ok("POST", "/webhooks/1/test")
    served.internet.answer = lambda request: reply(400, MARKUP.encode())
    deliver()

    main, ours = page.locator("main"), {"brand": MARKUP, "q": MARKUP, "term": MARKUP}
    for path in (
        "/",
        *(
            f"/markets/m/{name}"
            for name in (
                "alerts",
                "alerts/settings",
                "webhooks",
                "reviews",
                "topics/settings",
                "problems/settings",
                "analyses/tags",
                "analyses/neighbours",
            )
        ),
    ):
        page.goto(path)
        check(main)
    for name in ("/reviews", "/heat-map", "/priorities", f"/problems/{problem}", "/brief", "/topics", "/why", ""):
        page.goto(str(served.client.build_request("GET", f"{served.url}/markets/m{name}", params=ours).url))
        check(main)
    assert MARKUP in hover(page, "scores", [0, data_of(page, "scores")["series"][0]["points"][0]["value"]])
    check()
    page.get_by_role("link", name="What changed", exact=True).click()
    page.get_by_role("link", name="Why", exact=True).click()
    page.wait_for_load_state()
    assert MARKUP in hover(page, "waterfall", [data_of(page, "waterfall")["bars"][0]["size"] / 2, 0])
    check()

    page.goto("/markets/m/topics/define")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("Phrases, with").fill("lid")
    page.get_by_role("button", name="Preview").click()
    check(page.locator("#preview"))
    expect(page.get_by_label("Name")).to_have_value(MARKUP)

    page.goto("/markets/m/analyses/outcomes")
    expect(main).to_contain_text("<img class=planted>")
    check()

    page.goto("/markets/m/imports")
    cell = '"' + MARKUP.replace('"', '""') + '"'
    content = f"Brand,Date,Text,{cell}\n{cell},2026-04-03,{cell},x\nAcme,{cell},x,x\n"
    page.locator("[type=file]").set_input_files(
        {"name": "<img class=planted>.csv", "mimeType": "text/csv", "buffer": content.encode()}
    )
    check(page.get_by_role("region", name="Preview"))
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#uploads")).to_contain_text("<img class=planted>.csv")
    check()
