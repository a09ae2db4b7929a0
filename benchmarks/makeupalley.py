"""The default model on the dBTM paper's data, and with --published the paper's own models and protocol.

FOLDER holds YEAR.counts.npz, YEAR.labels.npz (brand, rating), vocabulary.txt and brand_map.txt.
"""

import time
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, load_npz

from benchmarks.accuracy import show_reports
from benchmarks.data import SEEDS, Row
from benchmarks.history import CPU, as_parts
from brandtide.terminal import figure, show_table
from model.arrays import Floats, Ints
from model.evaluation.estimates import Sample
from model.evaluation.papers import leading_terms
from model.evaluation.published.recipe import BTM, DBTM, O_DBTM, TBIP, Fitted, Recipe, Slice
from model.evaluation.replay import Replay
from model.evaluation.report import report
from model.evaluation.topics import log_conditional_coherence, quality
from model.series.ranks import rank_correlation

_YEARS, _TEXT_YEARS = range(2005, 2014), (2005, 2011, 2012, 2013)
_TOPICS, _BRANDS = 50, 25
_WITHOUT_META = replace(DBTM, name="dBTM, no meta-learning", meta_learning=False)


def labels(folder: Path, year: int) -> tuple[Ints, Floats]:
    with np.load(folder / f"{year}.labels.npz") as stored:
        return stored["brand"].astype(np.int64), (stored["rating"] - 3.0) / 2


def year_of(folder: Path, year: int) -> Slice:
    return Slice(csr_array(load_npz(folder / f"{year}.counts.npz")), *labels(folder, year))


def as_rows(folder: Path) -> Iterator[Row]:
    """Word order is lost, so a review's text is the list of its terms."""
    terms, names = (
        np.array((folder / f"{name}.txt").read_text(encoding="utf-8").splitlines())
        for name in ("vocabulary", "brand_map")
    )
    for year in _TEXT_YEARS:
        counts, brands, values = year_of(folder, year)
        for start, stop, brand, value in zip(counts.indptr[:-1], counts.indptr[1:], brands, values, strict=True):
            text = ", ".join(terms[counts.indices[start:stop].repeat(counts.data[start:stop].astype(int))])
            labelled = {"brand": str(names[brand]), "rating": str(2 * value + 3), "posted_at": f"{year}-07-01"}
            yield labelled | {"title": "", "text": text}


def show_forecasts(folder: Path) -> None:
    years = [labels(folder, year) for year in _YEARS]
    days = np.repeat(365.0 * np.array(_YEARS), [len(brands) for brands, _ in years])
    sample = Sample.of(days, *map(np.concatenate, zip(*years, strict=True)))
    stars = sample.means(sample.values)
    scores = sample.served(np.full(len(days), np.nan), sample.chosen)[0]
    table = []
    for method, estimates in (("brandtide's score", scores), ("Last year's mean stars", stars)):
        rhos = [*map(rank_correlation, estimates.carried_forward().score[1:], stars.score[1:])]
        table.append([method, *(f"{rho:.3f}" for rho in (*rhos[-3:], np.mean(rhos[-3:]), np.mean(rhos)))])
    show_table(
        "Next year's ranking, from ratings alone", ["Method", "2011>", "2012>", "2013>", "Mean>", "2006-13>"], table
    )


def show_published(folder: Path, steps: int) -> None:
    table, first_fits = [], dict[bool, Fitted]()
    for variant in (TBIP, DBTM, BTM, O_DBTM, _WITHOUT_META):
        recipe, fit = Recipe(variant, _TOPICS, _BRANDS, steps, CPU), None
        for year in _TEXT_YEARS[:-1]:
            data, began, rated = year_of(folder, year), time.perf_counter(), variant is not TBIP
            if fit is None and rated in first_fits:  # the supervised variants do not differ on the first slice
                fit = first_fits[rated]._replace(gamma=first_fits[rated].gamma if variant.meta_learning else 0)
            else:
                fit = recipe.fit(data, fit)
                first_fits.setdefault(rated, fit)
            brands, values = labels(folder, year + 1)
            rho = rank_correlation(fit.state.scores.numpy(), np.bincount(brands, values) / np.bincount(brands))
            leading = leading_terms(fit)
            figures = rho, log_conditional_coherence(leading, data.counts), *quality(leading, data.counts)
            timing = str(fit.steps), f"{time.perf_counter() - began:.0f}"
            table.append([variant.name, f"{year} → {year + 1}", *(figure(each, ".3f") for each in figures), *timing])
    headers = ["Model", "Years", "Ranking ρ>", "UMass>", "NPMI>", "Uniqueness>", "Steps>", "Seconds>"]
    show_table("Trained on a year, ranking the next", headers, table)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--published", type=int, metavar="STEPS", help="on each year; the paper takes up to 50,000")
    arguments = parser.parse_args()
    if arguments.published:
        show_published(arguments.folder, arguments.published)
        return
    show_forecasts(arguments.folder)
    parts = list(as_parts(list(as_rows(arguments.folder)), "en", "year"))
    show_reports("makeupalley", [report(Replay(parts, None, CPU, seed)) for seed in SEEDS])


if __name__ == "__main__":
    main()
