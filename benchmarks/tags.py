"""Tags against annotated aspect terms, some real products' tags to read, and the time for a large market.

--aspects is SemEval-2014's restaurant sentences as CSV, with `text` and `terms` (separated by |). A phrase matches a
term that it contains. Precision is the share of a method's phrases, sentence by sentence, that match a term of their
sentence, and coverage is the share of terms that are matched.
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.data import SEEDS, Row, parser_for, resampled, spread
from benchmarks.history import CPU, brands_of, rows_with_text, texts_of
from benchmarks.timing import timed
from brandtide.runtime import now, open_database
from brandtide.terminal import show_table
from model.analyses.tags.choosing import TagFilter, TopicPhrase
from model.analyses.tags.phrases import Use
from model.analyses.tags.tagger import Tagger
from model.text.corpus import Corpus, Masks
from model.text.languages import language
from service.admin.markets import NewMarket, create_market
from service.base import limits
from service.base.settings import Settings
from service.records.ingest import ingest
from worker.jobs import Worker
from worker.steps import STEPS

_SHOWN = 8  # products of each set


def phrases_of(texts: Sequence[str], masks: Masks, seed: int) -> tuple[list[Use], dict[str, int]]:
    """Return the uses of the phrases that have a topic, and those topics."""
    tagger = Tagger.fit(corpus := Corpus.of_texts(texts, masks), CPU, seed)
    uses = tagger.find(corpus)
    topics = tagger.topics_of(sorted({use.phrase for use in uses}))
    return [use for use in uses if use.phrase in topics], topics


def counted(uses: Iterable[Use], topics: dict[str, int]) -> list[TopicPhrase]:
    return [TopicPhrase(phrase, topics[phrase], count) for phrase, count in Counter(use.phrase for use in uses).items()]


def specific(texts: Sequence[str], seed: int) -> list[Use]:
    """Return the uses of the phrases that can become tags."""
    uses, topics = phrases_of(texts, Masks(["en"]), seed)
    kept = {each.phrase for each in TagFilter.of(language("en"), {}).candidates(counted(uses, topics))}
    return [use for use in uses if use.phrase in kept]


def by_tf_idf(texts: Sequence[str], count: int) -> list[Use]:
    """Return the `count` uses of bigrams, without stop words, that weigh most over the corpus."""
    vectorizer = TfidfVectorizer(ngram_range=(2, 2), stop_words="english")
    weights = vectorizer.fit_transform(texts).tocoo()
    best = np.argsort(-np.asarray(weights.sum(axis=0))[0][weights.col], kind="stable")[:count]
    return [*map(Use, weights.row[best].tolist(), vectorizer.get_feature_names_out()[weights.col[best]])]


def judged(uses: Iterable[Use], terms: Sequence[Sequence[str]]) -> tuple[float, float]:
    def words(text: str) -> set[str]:
        return {word.removesuffix("s") for word in re.findall(r"\w+", text.lower())}

    matches = [{(at, term) for term in terms[at] if words(term) <= words(phrase)} for at, phrase, _ in uses]
    return np.mean(list(map(bool, matches))), len(set().union(*matches)) / sum(len(set(each)) for each in terms)


def show_aspects(path: Path) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    texts, terms = [row["text"] for row in rows], [list(filter(None, row["terms"].split("|"))) for row in rows]
    found = {"Word order": [specific(texts, seed) for seed in SEEDS]}
    found["TF-IDF bigrams, as many"] = [by_tf_idf(texts, len(uses)) for uses in found["Word order"]]
    table = [
        [name, f"{len(runs[0]):,}", *map(spread, zip(*(judged(uses, terms) for uses in runs), strict=True))]
        for name, runs in found.items()
    ]
    show_table("Aspect terms", ["Phrases by", "Uses>", "Precision>", "Coverage>"], table)


def show_products(name: str, rows: list[Row], code: str) -> None:
    categories, table, leading = defaultdict(list), [], Counter()
    for row in rows:
        categories[row.get("category")].append(row)
    largest = sorted(categories.values(), key=len, reverse=True)[:_SHOWN]
    for own in largest:
        masked = [] if "category" in own[0] else brands_of(own)  # where there are categories, they are the brands too
        uses, topics = phrases_of(texts_of(own), Masks([code], masked), seed=0)
        of_market, by_product = counted(uses, topics), defaultdict(list)
        for use in uses:
            by_product[own[use.review]["product"]].append(use)
        for place, (product, _) in enumerate(Counter(row["product"] for row in own).most_common()):
            tags = TagFilter.of(language(code), {}).tags(counted(by_product[product], topics), of_market)
            leading.update(tags[:1])
            table += [[product[:50], ", ".join(tags[:5])]] if place < _SHOWN // len(largest) else []
    show_table(f"{name}: the first tags of the most reviewed products", ["Product", "Tags"], table)
    print(f"The commonest leading tags of {leading.total()} products: {leading.most_common(3)}\n")


def seconds_for(rows: list[Row], reviews: int) -> float:
    """Time the worker's step on SQLite, for a market that is simulated by resampling."""
    with TemporaryDirectory() as home, open_database(Settings(home=Path(home))) as db:
        with db.write() as session:
            market = create_market(session, NewMarket(name="m", analyses=["tags"]), now())
            drawn = resampled(rows, reviews)
            while batch := list(islice(drawn, limits.BATCH_REVIEWS)):
                ingest(session, market, batch, now())
        return timed(partial(Worker.of(db, Settings()).finish, STEPS["analyse"], 1, now()))[0]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--aspects", type=Path, metavar="FILE")
    parser.add_argument("--time", type=int, metavar="REVIEWS", help="time this many of ice_cream")
    arguments = parser.parse_args()
    if arguments.time:
        torch.set_num_threads(1)  # as in the worker
        print(f"{seconds_for(rows_with_text(arguments.folder, 'ice_cream'), arguments.time):.0f} s")
        return
    if arguments.aspects:
        show_aspects(arguments.aspects)
    for name, code in (("prdect_id", "id"), ("ice_cream", "en")):
        show_products(name, rows_with_text(arguments.folder, name), code)


if __name__ == "__main__":
    main()
