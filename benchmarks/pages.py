"""Time each page of the dashboard in Chromium, until its charts are drawn, on the market of `benchmarks.topics`.

That market is built in BRANDTIDE_HOME or BRANDTIDE_DATABASE_URL, unless it is there. Pages open on its largest brand.
"""

import os
import sys
from argparse import ArgumentParser
from functools import partial
from statistics import median

from playwright.sync_api import Page

from benchmarks.service import Service, serving
from benchmarks.timing import timed
from benchmarks.topics import MARKET, Trial
from brandtide.runtime import open_database
from brandtide.terminal import show_table
from service.base.settings import Settings

_VISITS = 3
PAGES = {
    "Overview": "",
    "Brief": "/brief",
    "Alerts": "/alerts",
    "Alert settings": "/alerts/settings",
    "A trial of other settings": "/alerts/settings?sensitivity=high",
    "Why": "/why",
    "Priorities": "/priorities",
    "Us and rivals": "/heat-map?brand=Brand 0",
    "What people say": "/topics?brand=Brand 0",
    "Topic settings": "/topics/settings",
    "Reviews": "/reviews",
    "A brand's reviews": "/reviews?brand=Brand 0",
    "A topic's reviews": "/reviews?topic=1",
    "A brand's complaints of a topic": "/reviews?brand=Brand 0&topic=1&verdict=complaint",
    "A topic's praise": "/reviews?topic=1&verdict=praise",
    "Low ratings from one source": "/reviews?rated=low&source=shop",
    "A word's reviews": "/reviews?term=leak",
    "A search": "/reviews?q=lid",
    "A search that finds nothing": "/reviews?q=zzzz",
    "Analyses": "/analyses/tags",
    "Add reviews": "/imports",
    "Send alerts": "/webhooks",
    "Brands": "/brands",
    "Market": "/settings",
}


def _visit(service: Service, page: Page, path: str) -> tuple[float, float, float]:
    """Return the seconds until it is ready, the server's CPU in them, and those until its slow parts have come."""
    used = service.api_seconds()
    seconds, reply = timed(partial(page.goto, path))
    used = service.api_seconds() - used
    if not (reply and reply.ok):
        sys.exit(f"{path} failed.")
    rest = page.locator("[data-whole-page]")
    return seconds, used, seconds + timed(partial(rest.wait_for, state="detached"))[0] if rest.count() else seconds


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=1_000_000)
    size, settings = parser.parse_args().reviews, Settings.from_environment(os.environ)
    with open_database(settings) as db:
        Trial(db, settings).build(size)
    rows = []
    with serving({}) as service, service.browsing() as page:
        for label, path in {"Markets": "/", **{label: f"/markets/{MARKET}{at}" for label, at in PAGES.items()}}.items():
            visits = [_visit(service, page, path) for _ in range(1 + _VISITS)][1:]  # the first compiles the templates
            rows.append([label, *(f"{1000 * median(each):,.0f}" for each in zip(*visits, strict=True))])
    show_table("A simulated market", ["Page", "Ready, ms>", "Server's CPU>", "Whole>"], rows)


if __name__ == "__main__":
    main()
