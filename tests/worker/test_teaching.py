"""When the pretrained models are used, and what becomes of their work. Quick stand-ins take their place here."""

from dataclasses import replace
from datetime import timedelta
from zlib import crc32

import numpy as np
import pytest
from sqlalchemy import select

from brandtide.simulation import _PHRASES
from model import teacher_outputs
from service.readings.fits import Fit
from tests.harness import CPU, review, simulated, stars, without_ratings
from worker import models
from worker.learning import reader, teachers, teaching, trial
from worker.learning.trial import try_the_start

pytestmark = pytest.mark.slow

STARS = {row["text"]: (row["rating"] - 3) / 2 for row in simulated()}
# The real encoder knows praise from complaint. A bare bag of words would have to learn that from a few examples.
TONES = {
    f"{phrase}.": tone
    for subject in _PHRASES["subjects"].values()
    for side, tone in (("complaint", -1), ("praise", 1))
    for phrase in subject[side]
}


class StandIns:
    """The star model knows the simulated ratings, but is too kind. The encoder has words and a tone."""

    def __init__(self):
        self.rated, self.encoded, self.downloads, self.is_offline = [], [], 0, False
        self.asked_for = set()

    def rate(self, texts):
        self.rated += texts
        return np.array([0.3 + 0.7 * STARS.get(text, 0) for text in texts])

    def encode(self, texts):
        self.encoded += texts
        bags = np.array([np.bincount([0, *(crc32(w.encode()) % 256 for w in t.split())], minlength=256) for t in texts])
        tones = [sum(tone for phrase, tone in TONES.items() if text.endswith(phrase)) for text in texts]
        vectors = np.column_stack([bags, tones])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def download(self, folder, on_progress, which):
        self.downloads += models.STAR_MODEL in which
        self.asked_for.update(model.name for model in which)
        if self.is_offline:
            raise models.Unavailable("No way to the hub.")
        for model in which:
            model.folder(folder).mkdir(parents=True)
        on_progress(1)


@pytest.fixture
def stand_ins(monkeypatch):
    made = StandIns()
    for module in (reader, trial):  # so that they teach the simulated market, though it is English
        monkeypatch.setattr(module, "has_built_in_teachers", lambda _: False)
    monkeypatch.setattr(teachers, "download", made.download)
    monkeypatch.setattr(models.Model, "is_in", lambda model, folder: model.folder(folder).exists())
    monkeypatch.setattr(teachers, "load_teachers", lambda *_: made)
    monkeypatch.setattr(teachers, "load_encoder", lambda *_: StandIns())  # the finder's, which is not counted
    return made


@pytest.fixture
def taught(embedded, stand_ins, tmp_path):
    embedded.worker = replace(embedded.worker, models=tmp_path / "models")
    return embedded


def agreement(market):
    rows = [row for row in market.items("/reviews") if row["text"] in STARS]
    return np.corrcoef([row["polarity"] for row in rows], [STARS[row["text"]] for row in rows])[0, 1]


def test_an_unrated_market_gets_everything_and_says_what_it_rests_on(product, stand_ins, tmp_path):
    product.worker = replace(product.worker, models=tmp_path / "models")
    market = product.market().load(without_ratings(simulated()))
    assert (market.get()["state"], "pretrained model scores" in market.get()["detail"]) == ("up_to_date", True)
    assert agreement(market) > 0.85
    ranked = market.items("/rankings")
    assert [(row["rank"], row["pretrained"], row["mean_rating"]) for row in ranked] == [
        (n + 1, True, None) for n in range(6)
    ]
    [alert] = market.items("/alerts", brand="Cinderpot", kind="score")
    assert (alert["pretrained"], alert["rating_change"]) == (True, alert["change"])
    assert alert["drivers"][0]["topic"] == market.topic_with("lid")["id"]
    assert "stars" not in market.call("GET", "/exports/scores").text


def test_what_they_have_read_is_kept_and_goes_with_its_review(taught, stand_ins):
    market = taught.market().load(without_ratings(simulated()))
    before, read = market.polarities(), len(stand_ins.encoded)
    market.ok("POST", "/rebuild")
    taught.work()
    assert (market.polarities(), len(stand_ins.encoded), stand_ins.downloads) == (before, read, 1)
    market.load([review(rating=None, posted_at="2026-07-02", text="The lid leaks. It is awful.")])
    assert stand_ins.encoded[read:] == ["The lid leaks.", "It is awful."]


def test_a_large_market_is_sampled_and_the_rest_are_read_by_the_pupil(taught, stand_ins, monkeypatch):
    monkeypatch.setattr(teacher_outputs, "_MOST_RATED_TEXTS", 300)
    monkeypatch.setattr(teacher_outputs, "_MOST_ENCODED_CHARACTERS", sum(map(len, STARS)) // 2)
    market = taught.market().load(without_ratings(simulated()))
    assert 250 < len(stand_ins.rated) < 350
    assert (market.get()["texts"]["read"], agreement(market) > 0.8) == (len(simulated()), True)


def test_every_text_in_a_rare_language_is_read_though_the_market_is_sampled(taught, monkeypatch):
    monkeypatch.setattr(teacher_outputs, "_MOST_ENCODED_CHARACTERS", sum(map(len, STARS)) // 5)
    strays = [review(id=n, text=f"Der Deckel ist seit {n} Tagen nicht dicht, und das nervt") for n in range(8)]
    found = taught.market().load(without_ratings(simulated() + strays)).items("/reviews", language="de")
    assert [None in (row["polarity"], row["passages"][0]["polarity"]) for row in found] == [False] * 8


def test_ratings_take_over_as_they_arrive_and_that_raises_no_alert(taught):
    steady = [row for row in simulated(per_month=30) if row["brand"] != "Cinderpot"]
    market = taught.market(warm_up=400).load(without_ratings([row for row in steady if row["posted_at"] < "2026-03"]))
    rests = []
    for month, every in (("2026-03", 30), ("2026-04", 2), ("2026-05", 1), ("2026-06", 1)):
        rows = [row for row in steady if row["posted_at"].startswith(month)]
        market.load([row | {"rating": None} if at % every else row for at, row in enumerate(rows)])
        rests.append(market.items("/rankings")[0]["pretrained"])
        assert market.items("/alerts") == []
    assert rests == [True, True, False, False]


@pytest.mark.parametrize("warm_up", [100, 3000])
def test_scores_from_text_stay_while_ratings_arrive_and_are_stars_from_200(taught, warm_up):
    rows = simulated("2026-04")
    market = taught.market(warm_up=warm_up).load(rows[:190] + without_ratings(rows[200:]))
    assert (market.get()["texts"]["waiting"], market.items("/rankings")[0]["pretrained"]) == (0, True)
    assert market.load(rows[190:200]).items("/rankings")[0]["pretrained"] is False


def test_a_few_unrated_comments_leave_a_market_of_bare_ratings_in_stars(taught):
    market = taught.market().load(stars("2026-06", 200, of=800) + without_ratings(simulated("2026-06")[:35]))
    assert (market.get()["texts"]["read"], market.items("/rankings")[0]["pretrained"]) == (35, False)


def test_a_market_with_hardly_a_low_rating_is_not_refitted_for_each_review(taught):
    market = taught.market(warm_up=200, pretrained="always").load([row | {"rating": 5} for row in simulated("2026-05")])

    def fits():
        with taught.db.read() as session:
            return session.scalars(select(Fit.id)).all()

    before = fits()
    market.load([review(rating=5, posted_at="2026-07-02", text="The lid seals.")])
    assert fits() == before


@pytest.mark.parametrize(("settings", "downloads"), [({}, 0), ({"pretrained": "always"}, 1), ({"warm_up": 5000}, 1)])
def test_a_well_rated_market_in_english_needs_only_the_small_encoder(taught, stand_ins, settings, downloads):
    market = taught.market(**{"warm_up": 500} | settings).load(simulated())
    assert (stand_ins.downloads, bool(stand_ins.rated)) == (downloads, bool(downloads))
    assert (stand_ins.asked_for == {models.ENGLISH_ENCODER.name}) == (not downloads)
    assert (market.items("/rankings")[0]["pretrained"], agreement(market) > 0.85) == (False, True)


def test_never_means_never(taught, stand_ins):
    market = taught.market(pretrained="never").load(without_ratings(simulated()))
    assert (stand_ins.asked_for, market.get()["state"]) == (set(), "waiting_for_data")


def test_without_the_models_a_market_serves_what_its_ratings_allow_and_tries_again(taught, stand_ins):
    stand_ins.is_offline = True
    market = taught.market().load(simulated())
    market.load([review(text="The lid leaks.")])
    described = market.get()
    assert (described["state"], stand_ins.downloads, agreement(market) > 0.85) == ("up_to_date", 1, True)
    assert "No way to the hub" in described["detail"]
    assert "tried again" in described["detail"]
    stand_ins.is_offline = False
    taught.work(timedelta(minutes=11))
    assert (market.get()["detail"], bool(stand_ins.rated)) == (None, True)


def test_an_unrated_market_keeps_its_results_where_the_models_have_gone(taught, stand_ins, tmp_path):
    market = taught.market().load(without_ratings(simulated()))
    before, stand_ins.is_offline = market.scores(), True
    taught.worker = replace(taught.worker, models=tmp_path / "elsewhere")
    market.load([review(rating=None, brand="Aurelio", posted_at="2026-07-02", text="The lid leaks.")])
    assert market.scores().items() >= before.items()
    assert (market.get()["texts"]["waiting"], "No way to the hub" in market.get()["detail"]) == (1, True)


def test_scores_from_stars_do_not_wait(taught, stand_ins):
    (market := taught.market()).post(simulated())
    taught.run("score")
    assert (len(market.items("/rankings")), stand_ins.downloads) == (6, 0)


def test_trying_the_start_rereads_nothing_that_the_fit_has_read(taught, stand_ins):
    taught.market().load(simulated(last="2026-02"))
    rated, encoded = len(stand_ins.rated), len(stand_ins.encoded)
    [figures] = try_the_start(taught.db, "m", lambda: stand_ins, None, CPU, lambda _: None)
    assert (len(stand_ins.rated), len(stand_ins.encoded)) == (rated, encoded)
    assert figures.star_model_correlation > figures.correlation > 0.8


@pytest.mark.parametrize(("small", "least"), [(10**9, 0.85), (0, 0.75)])
def test_an_unrated_english_market_needs_no_large_model(taught, stand_ins, monkeypatch, small, least):
    monkeypatch.setattr(reader, "has_built_in_teachers", teaching.has_built_in_teachers)
    monkeypatch.setattr(teacher_outputs, "_SMALL_MARKET", small)
    market = taught.market().load(without_ratings(simulated()))
    assert (stand_ins.asked_for, stand_ins.rated) == ({models.ENGLISH_ENCODER.name}, [])
    assert agreement(market) > least
    assert market.items("/problems", brand="Cinderpot")[0]["topic"] == market.topic_with("lid")["id"]


def test_in_an_english_market_the_star_model_reads_only_other_languages(taught, stand_ins, monkeypatch):
    monkeypatch.setattr(reader, "has_built_in_teachers", teaching.has_built_in_teachers)
    strays = [review(id=n, text=f"Der Deckel ist seit {n} Tagen nicht dicht, und das nervt") for n in range(8)]
    found = taught.market().load(without_ratings(simulated() + strays)).items("/reviews", language="de")
    assert sorted(stand_ins.rated) == [row["text"] for row in strays]
    assert [None in (row["polarity"], row["passages"][0]["polarity"]) for row in found] == [False] * 8


def test_rated_texts_in_other_languages_call_for_no_large_model(taught, stand_ins, monkeypatch):
    monkeypatch.setattr(reader, "has_built_in_teachers", teaching.has_built_in_teachers)
    strays = [review(id=n, text=f"Der Deckel ist seit {n} Tagen nicht dicht, und das nervt") for n in range(8)]
    market = taught.market(warm_up=5000).load(simulated() + strays)
    assert (len(market.items("/reviews", language="de")), stand_ins.rated) == (8, [])
