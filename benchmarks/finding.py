"""Whether the problems that a reader would list are found, unprompted, and how many unhappy reviews have one.

A low-rated review has a listed problem if it matches its pattern. The patterns are model-written, and favour rules of
words. Each problem's figure is the F1 of the found problem that matches it best.
"""

import re
from collections import defaultdict
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.data import parser_for, read_set
from benchmarks.service import serving
from brandtide.terminal import show_table

PATTERNS = {
    "ice_cream": {
        "the recipe has changed": r"(chang\w+|new|old|original) (the |your )?(recipe|formula)|recipe.{0,15}chang",
        "too sweet": r"(too|overly|sickly|sickening\w*) sweet",
        "too little dough": r"(no|hardly any|barely any|little|enough|lack of) (cookie )?dough",
        "the core is hard": r"core.{0,40}(hard|solid|frozen)|(hard|solid|frozen).{0,20}core",
        "tastes artificial": r"artificial|chemical",
        "gums": r"\bgums?\b|carrageenan",
        "bland": r"bland|flavorless|tasteless|no (flavor|taste)",
        "icy": r"\bicy\b|ice crystal|freezer burn",
        "aftertaste": r"after.?taste",
        "not in the shops": r"discontinu|(can.?t|cannot) find",
    },
    "hotels_san_francisco": {
        "noise": r"nois[ey]|thin walls",
        "small rooms": r"(tiny|small|cramped) room|room.{0,15}(tiny|small|cramped)",
        "dirt": r"dirty|filthy|stain",
        "smells": r"smell|odou?r",
        "rude staff": r"\brude|unfriendly",
        "parking": r"parking|valet",
        "no air conditioning": r"air.?con|\ba/c\b",
        "lifts": r"elevator|\blifts?\b",
        "the internet": r"wi.?fi|internet|wireless",
        "the neighbourhood": r"homeless|tenderloin|unsafe|seedy",
    },
}
_FOUND, _LONG = 0.4, 10  # an F1, and words


def trial(reviews: list[dict[str, Any]], patterns: dict[str, str]) -> list[str]:
    low, members = [each for each in reviews if each["rating"] <= 3], defaultdict(set)
    texts = [f"{each['title'] or ''} {each['text'] or ''}".lower() for each in low]
    for at, review in enumerate(low):
        for problem in review["problems"]:
            members[problem].add(at)
    truths = ({at for at, text in enumerate(texts) if re.search(pattern, text)} for pattern in patterns.values())
    scores = [max(2 * len(own & true) / (len(own) + len(true)) for own in members.values()) for true in truths]
    told = fmean(bool(each["problems"]) for each, text in zip(low, texts, strict=True) if len(text.split()) > _LONG)
    found = f"{sum(score >= _FOUND for score in scores)} of {len(scores)}"
    return [str(len(members)), f"{fmean(scores):.2f}", found, f"{told:.0%}"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.set_defaults(sets=list(PATTERNS))
    arguments, table = parser.parse_args(), []
    with TemporaryDirectory() as home, serving({"BRANDTIDE_HOME": home}) as service:
        for name in arguments.sets:
            rows = ({field: value for field, value in row.items() if value} for row in read_set(arguments.folder, name))
            service.load(market := name.replace("_", "-"), rows, slice="year")
            table.append([name, *trial(list(service.items(f"{market}/reviews")), PATTERNS[name])])
    columns = ["Set", "Problems>", "Mean F1>", f"F1 of {_FOUND} or more>", "Low ratings with a problem>"]
    show_table("Problems that are found unprompted", columns, table)


if __name__ == "__main__":
    main()
