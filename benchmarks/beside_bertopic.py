"""`brandtide import` beside BERTopic, with its defaults, all-MiniLM-L6-v2 and its topics over time, on the same texts.

Where FOLDER has SET.labels.csv with a `reason` for each `id`, each text's main topic is held against that, by NMI.
--subjects takes a JSON list of patterns. A pattern's figure is the F1 of the topic that best matches its reviews.
"""

import csv
import json
import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from bertopic import BERTopic
from sentence_transformers import SentenceTransformer
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score
from sqlalchemy import select

from benchmarks.data import Row, parser_for, read_set
from benchmarks.import_and_fit import import_cost
from benchmarks.timing import timed
from brandtide.runtime import open_database
from brandtide.terminal import figure, show_table
from model.text.cleaning import whole_text
from service.base.settings import Settings
from service.readings.fits import Mention
from service.records.reviews import Review

Topics = dict[str, list[int]]  # of each review that has any, the main one first

_TIME_BINS = 20  # as its documentation advises
_NO_TOPIC = -1


def by_brandtide(rows: list[Row], slice_length: str) -> tuple[float, Topics]:
    query = select(Review.external_id, Mention.topic_id).join(Mention, Mention.review_id == Review.id)
    with TemporaryDirectory() as home:
        seconds, topics = import_cost(rows, slice_length, home).seconds, defaultdict(list)
        with open_database(Settings(home=Path(home))) as db, db.read() as session:
            for review, topic in session.execute(query.order_by(Mention.share.desc(), Mention.quote_score.desc())):
                topics[review].append(topic)
    return seconds, dict(topics)


def by_bertopic(rows: list[Row]) -> tuple[float, Topics]:
    """Loading its libraries and its model is not timed."""
    model = BERTopic(embedding_model=SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"))
    texts = [whole_text(row.get("title"), row["text"]) for row in rows]
    days = [datetime.fromisoformat(row["posted_at"][:10]) for row in rows]
    fitting, (topics, _) = timed(lambda: model.fit_transform(texts))
    following, _ = timed(lambda: model.topics_over_time(texts, days, nr_bins=_TIME_BINS))
    found = {row["id"]: [topic] for row, topic in zip(rows, topics, strict=True) if topic != _NO_TOPIC}
    return fitting + following, found


def subjects_f1(topics: Topics, rows: list[Row], patterns: list[str]) -> float | None:
    members = defaultdict(set)
    for review, own in topics.items():
        for topic in own:
            members[topic].add(review)
    about = [{row["id"] for row in rows if re.search(pattern, row["text"].lower())} for pattern in patterns]
    best = [max(2 * len(found & true) / (len(found) + len(true)) for found in members.values()) for true in about]
    return fmean(best) if best else None


def agreement(topics: Topics, reasons: dict[str, str]) -> list[float | None]:
    """NMI rises with the number of topics by chance alone, and AMI does not."""
    given = list(reasons.values()), [topics.get(review, [_NO_TOPIC])[0] for review in reasons]
    return [score(*given) if reasons else None for score in (normalized_mutual_info_score, adjusted_mutual_info_score)]


def reasons_in(path: Path) -> dict[str, str]:
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines() if path.exists() else [])
    return {row["id"]: row["reason"] for row in rows if row.get("reason")}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--slice", default="month")
    parser.add_argument("--subjects", type=Path)
    arguments = parser.parse_args()
    patterns = json.loads(arguments.subjects.read_text()) if arguments.subjects else []
    for name in arguments.sets:
        rows = [row for row in read_set(arguments.folder, name) if row["text"]]
        reasons, table = reasons_in(arguments.folder / f"{name}.labels.csv"), []
        results = {"brandtide": by_brandtide(rows, arguments.slice), "BERTopic": by_bertopic(rows)}
        for method, (seconds, topics) in results.items():
            counts = len({topic for own in topics.values() for topic in own}), f"{len(topics) / len(rows):.0%}"
            scores = subjects_f1(topics, rows, patterns), *agreement(topics, reasons)
            table.append([method, f"{seconds:.0f}", *map(str, counts), *(figure(each, ".3f") for each in scores)])
        headers = ["", "Seconds>", "Topics>", "Texts with one>", "Subjects' F1>", "Reasons' NMI>", "AMI>"]
        show_table(f"{name}, {len(rows):,} texts", headers, table)


if __name__ == "__main__":
    main()
