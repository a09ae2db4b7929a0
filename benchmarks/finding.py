"""Whether the problems that a reader would list are found, unprompted, and how many unhappy reviews have one.

A low-rated or unrated review has a listed problem if it matches its pattern. The patterns are model-written, and
favour rules of words. Each problem's figure is the F1 of the found problem that matches it best.
"""

import re
import tomllib
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.data import Row, parser_for, read_set
from benchmarks.service import serving
from brandtide.terminal import show_table

PATTERNS = tomllib.loads(Path(__file__).with_name("known_problems.toml").read_text(encoding="utf-8"))
_FIELDS = "id", "brand", "posted_at", "rating", "title", "text"
_FOUND, _LONG = 0.4, 10  # an F1, and words


def trial(reviews: list[dict[str, Any]], patterns: dict[str, str]) -> list[str]:
    low, members = [each for each in reviews if (each["rating"] or 3) <= 3], defaultdict(set)
    texts = [f"{each['title'] or ''}. {each['text'] or ''}".lower().replace("\u2019", "'") for each in low]
    for at, review in enumerate(low):
        for problem in review["problems"]:
            members[problem].add(at)
    truths = ({at for at, text in enumerate(texts) if re.search(pattern, text)} for pattern in patterns.values())
    scores = [max(2 * len(own & true) / (len(own) + len(true)) for own in members.values()) for true in truths]
    told = fmean(bool(each["problems"]) for each, text in zip(low, texts, strict=True) if len(text.split()) > _LONG)
    found = f"{sum(score >= _FOUND for score in scores)} of {len(scores)}"
    return [str(len(members)), f"{fmean(scores):.2f}", found, f"{told:.0%}"]


def _as_review(row: Row) -> Row:
    """One set has no dates."""
    return {"posted_at": "2025-01-01"} | {field: row[field] for field in _FIELDS if row.get(field)}


def main() -> None:
    parser = parser_for(__doc__)
    parser.set_defaults(sets=list(PATTERNS))
    arguments, table = parser.parse_args(), []
    with TemporaryDirectory() as home, serving({"BRANDTIDE_HOME": home}) as service:
        for name in arguments.sets:
            rows = (_as_review(row) for row in read_set(arguments.folder, name))
            service.load(market := name.replace("_", "-"), rows, slice="year")
            table.append([name, *trial(list(service.items(f"{market}/reviews")), PATTERNS[name])])
    columns = ["Set", "Problems>", "Mean F1>", f"F1 of {_FOUND} or more>", "Low ratings with a problem>"]
    show_table("Problems that are found unprompted", columns, table)


if __name__ == "__main__":
    main()
