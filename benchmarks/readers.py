"""Each review's hidden stars, beside two peers: scikit-learn's ridge on TF-IDF 1-2-grams, and a sentence encoder.

All learn from the same reviews of the warm-up, and read the same sample of the reported slices. Both peers' penalties
are tuned by leave-one-out. The encoder is downloaded from Hugging Face.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeCV

from benchmarks.data import SEEDS, SETS, Row, parser_for, spread
from benchmarks.history import CPU, WARM_UP, as_corpus, brands_of, rows_with_text, texts_of
from benchmarks.timing import timed
from brandtide.terminal import show_table
from model.arrays import Floats
from model.reading.reader import Reader
from model.text.corpus import Corpus, Masks
from model.text.words import analyse

_SAMPLE, _SMALL_WARM_UP = 1500, 600
_SHORT = 12  # words
_PENALTIES = np.geomspace(0.03, 30, 13)


def correlations(predicted: Floats, values: Floats, groups: Sequence[np.ndarray]) -> list[float | None]:
    return [np.corrcoef(predicted[group], values[group])[0, 1] if group.sum() >= 50 else None for group in groups]


def compare(name: str, rows: list[Row], encoder: SentenceTransformer) -> tuple[list[list[str]], list[str]]:
    later = [row for row in rows if row["posted_at"] >= str(SETS[name].reported_from)]
    sample = [later[at] for at in np.random.default_rng(0).choice(len(later), _SAMPLE, replace=False)]
    language, names, texts = SETS[name].language, brands_of(rows), texts_of(sample)
    reviews, hidden = (as_corpus(some, language, names) for some in (rows[:WARM_UP], sample))
    vectors = encoder.encode(texts_of(rows[:WARM_UP]))
    short = np.array([len(text.split()) <= _SHORT for text in texts])
    encoder_seconds, hidden_vectors = timed(partial(encoder.encode, texts))

    table, by_rating = [], np.argsort(reviews.values, kind="stable")  # a small sample keeps its few complaints
    for size in (_SMALL_WARM_UP, WARM_UP):
        results = []
        for seed in SEEDS:
            chosen = np.sort(by_rating[seed % (step := WARM_UP // size) :: step])
            train_rows = [rows[at] for at in chosen]
            train = as_corpus(train_rows, language, names)
            reader, _ = Reader.fit(train, CPU, seed)
            analyse.cache_clear()
            seconds, ours = timed(
                lambda reader=reader: reader.predict(Corpus.of_texts(texts, Masks([language], names)))
            )
            words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), min_df=2, sublinear_tf=True)
            by_words = words.fit_transform(texts_of(train_rows)), words.transform(texts)
            features = by_words, (vectors[chosen], hidden_vectors)
            peers = (RidgeCV(_PENALTIES).fit(seen, train.values).predict(new).clip(-1, 1) for seen, new in features)
            groups = ~np.isnan(ours), ~np.isnan(ours) & short
            results.append([correlations(each, hidden.values, groups) for each in (ours, *peers)])
        table.append([name, str(size), *map(spread, np.transpose(results, (2, 1, 0)).reshape(6, -1))])
    return table, [
        name,
        *(f"{_SAMPLE / each:,.0f}" for each in (seconds, encoder_seconds)),
        f"{encoder_seconds / seconds:.0f}",
    ]


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    found = [compare(name, rows_with_text(arguments.folder, name), encoder) for name in arguments.sets]
    methods = [f"{method}{which}>" for which in ("", ", short") for method in ("brandtide", "Ridge", "MiniLM")]
    show_table("r with hidden stars", ["Set", "Warm-up>", *methods], [row for rows, _ in found for row in rows])
    show_table("Reviews read a second", ["Set", "brandtide>", "MiniLM>", "Ratio>"], [row for _, row in found])


if __name__ == "__main__":
    main()
