"""Search finds whole words, alike on both databases, and its index follows every change."""

import csv
import io
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import func, select

from model.text.languages import language
from model.text.search import marked, parse_search, word_keys
from service.admin.backup import back_up
from service.base.full_text import SearchEntry, SearchKey
from service.readings import search
from service.records.markets import get_market
from service.results.counting import count_reviews
from service.results.filters import ReviewFilter
from tests.harness import review, simulated, words
from tests.model.simulated import corpus_of
from worker import cores, parsing
from worker.steps import STEPS, index

TEXTS = {
    "cat": "My cats love it",
    "talk": "Poor communication",
    "straight": "It didn't work",
    "curly": "It didn’t work",  # noqa: RUF001
    "apart": "It did not arrive, and I can't say why",
    "service": "The customer service refunded me",
    "reversed": "Service for a customer: returned it",
    "composed": "Caf\u00e9 in der Stra\u00dfe",
    "decomposed": "CAFE\u0301 \uff33\uff34\uff32\uff21\uff33\uff33\uff25",
    "chinese": "这个iPhone15的电池很好用",
    "shuffled": "池边有电，iPhone14",  # noqa: RUF001
    "korean": "배송이 빨라요",
    "ending": "등록하려는데 안 들어가져요",
    "paragraphs": "Hit play…  But nothing.\n\nSilence",
    "mark": "Oreo™ crumbs",
    "thai": "จัดส่งเร็วมาก",
    "emoji": "Five stars \u2764\ufe0f",
}
SEARCHES = {
    "cat": "cat",
    "CATS": "cat",
    '"oreo crumb"': "mark",
    "communicat": "",
    "didn't": "apart curly straight",
    "didn’t work": "curly straight",  # noqa: RUF001
    "can't": "apart",
    "customer service": "reversed service",
    '"customer services"': "service",
    "“customer service”": "service",
    '"customer service': "service",
    "customer-service": "service",
    "refund OR return": "reversed service",
    "refund or return": "",
    "customer refund OR cat": "service",
    'cat OR "poor communication" OR zzz': "cat talk",
    "customer -refund": "reversed",
    'customer -"customer service"': "reversed",
    "it -work -arrive -love": "reversed",
    "café straße": "composed decomposed",
    "cafe": "composed decomposed",
    "电池": "chinese",
    "电": "chinese shuffled",
    "iphone15": "chinese",
    "배송": "korean",
    "하려": "ending",
    "들어": "ending",
    "했을": "",
    '"play but nothing silence"': "paragraphs",
    "เร็ว": "thai",
    "\u2764": "emoji",
    "cat &": "cat",
    "cat OR": "cat",
    "cat:* | (x)": "",
    "cat*": "cat",
    "NEAR(cat love)": "",
    "'); -- \\ <-> !": "",
    '""': "",
    "%": "",
}


def found(market, **query):
    return " ".join(sorted(row["id"] for row in market.items("/reviews", **query)))


def post(market, **texts):
    market.post([review(id=name, text=text) for name, text in texts.items()])
    market.product.run("parse", "index")
    return market


def entries(product):
    with product.db.read() as session:
        return session.scalar(select(func.count()).select_from(SearchEntry))


def test_whole_words_phrases_alternatives_and_exclusions_are_found_at_once(product):
    post(product.market("other"), stranger="A cat")
    (market := product.market()).post([review(id=name, text=text) for name, text in TEXTS.items()])
    assert {search: found(market, q=search) for search in SEARCHES} == SEARCHES
    product.run("parse", "index")
    assert {search: found(market, q=search) for search in SEARCHES} == SEARCHES
    assert found(market, q=" ") == found(market)


@pytest.mark.parametrize(
    "forms",
    [
        "cancel cancelled canceled cancelling",
        "mix mixes mixed",
        "bill bills billed billing",
        "buy buying bought",
        "break broke broken",
        "go went gone",
        "play playing",
        "topping toppings",
        "mojito mojitos",
    ],
)
def test_english_inflections_meet(forms):
    assert len(set(word_keys(forms, language("en")))) == 1


def test_a_compound_is_found_with_or_without_its_hyphen_and_a_word_without_its_accent(product):
    texts = "A pre-existing illness", "Preexisting, they say", "It is not able to", "Un délai très long"
    market = product.market().load([review(id=n, text=text) for n, text in enumerate(texts)])
    for sought, expected in {"pre-existing": "01", "preexisting": "01", "notable": "", "delai": "3"}.items():
        assert {row["id"] for row in market.items("/reviews", q=sought)} == set(expected)


@pytest.mark.parametrize(
    ("search", "text"),
    [
        ("leak -lid", "The lid [leaks], and [Leaked]"),
        ('"customer service"', "A customer of [customer services]"),
        ("preexisting delai", "[Pre-existing]: un [délai]"),
        ("pre-existing", "[preexisting] or [pre-existing], not existing"),
        ("电池", "这个[电池]很好"),
    ],
)
def test_what_a_search_looks_for_is_marked(search, text):
    english = language("en")
    pieces = marked(text.replace("[", "").replace("]", ""), parse_search(search, [english]), english)
    assert "".join(f"[{piece}]" if is_sought else piece for piece, is_sought in pieces) == text


def test_other_words_stay_apart():
    others = "car care even evening gin gone past paste suit suite community communication"
    assert len(set(word_keys(others, language("en")))) == len(others.split())


def test_an_exclusion_alone_keeps_reviews_without_text_and_no_phrase_leaves_the_title(product):
    market = product.market()
    market.post([review(id="bare"), review(id="titled", title="Bad customer", text="Service was slow")])
    assert [found(market, q=q) for q in ("-slow", "customer service", '"customer service"')] == ["bare", "titled", ""]


def test_the_last_word_of_the_longest_text_is_found(product):
    text = " ".join(f"w{number % 900}" for number in range(20_000)) + " farewell"
    market = post(post(product.market(), long=text), swollen="\u337f" * 100_000)  # each stands for four characters
    assert (found(market, q='farewell "w1 w2"'), found(market, q="会社")) == ("long", "swollen")


def test_a_term_keeps_its_negation_and_its_phrase(product):
    leaky = "The lid leaks all over my bag, every single day of the week."
    market = post(product.market(), plain=leaky, repeat=leaky, negated="It does not ever leak", cut="A lid. Leaks!")
    post(market, far="Not cheap, leaked", praise="Great")
    expected = {"leak": "cut far plain", "not leak": "negated", "lid leaking": "plain", "great": "praise", "?": ""}
    assert {term: found(market, term=term) for term in expected} == expected


@pytest.mark.slow
def test_a_term_and_a_search_lead_to_all_their_reviews_in_the_count_the_list_and_the_csv(product):
    market = product.market()
    market.post([review(id=n, text=f"Cup {n} {'does not leak' if n % 10 else 'leaks'}") for n in range(2500)])
    product.run("parse", "index")
    terms = ({"term": "not leak"}, 2250), ({"term": "leak"}, 250)
    for query, expected in (
        *terms,
        ({"q": "leaking"}, 2500),
        ({"q": "-not"}, 250),
        ({"q": "not", "brand": "Acme"}, 2250),
    ):
        with product.db.read() as session:
            count = count_reviews(session, get_market(session, "m"), ReviewFilter(**query))
        exported = list(csv.DictReader(io.StringIO(market.call("GET", "/exports/reviews.csv", **query).text)))
        assert count == len(market.items("/reviews", **query)) == len(exported) == expected


@pytest.mark.slow
def test_every_word_of_a_topic_leads_to_reviews(embedded):
    market = embedded.market(warm_up=300).load(simulated())
    terms = {word for topic in market.items("/topics") for word in words(topic)}
    assert terms
    assert [term for term in terms if not market.get("/reviews", term=term, limit=1)["items"]] == []


def test_a_term_is_not_spelled_as_another_word(embedded):
    texts = [f"Its toppings, {n}" for n in range(5)] + ["Its topping"]
    [term] = corpus_of(texts).vocabulary.terms
    assert found(post(embedded.market(), **dict(zip("abcdef", texts, strict=True))), term=term) == "a b c d e"


def test_ratings_bound_a_list(product):
    market = product.market()
    market.post([review(id=n, rating=n) for n in range(1, 6)] + [review(id="none", rating=None, text="Fine")])
    assert found(market, min_rating=2, max_rating=3.5) == "2 3"
    assert (found(market, min_rating=5), found(market, max_rating=1)) == ("5", "1")
    assert market.call("GET", "/reviews", min_rating="nan").status_code == 422


def test_the_index_follows_edits_moves_merges_and_deletions(product):
    market = post(product.market(), a="The lid leaks", b="The handle broke")
    post(market, a="The spout drips")
    market.post([review(id="b", posted_at="2026-01-01"), review(id="c", brand="Other", text="The spout")])
    assert [found(market, q=q) for q in ("lid", "spout", "handle")] == ["", "a c", "b"]
    market.ok("POST", "/brands/Acme/aliases", {"alias": "Other"})
    market.ok("DELETE", "/reviews/a")
    product.run("parse", "index")
    assert (found(market, q="spout", brand="Acme"), entries(product)) == ("c", 2)
    market.ok("DELETE", "/brands/Acme")
    assert entries(product) == 0


@pytest.mark.parametrize(("step", "function"), [(parsing, "parse"), (index, "index_entries")])
def test_a_large_write_is_indexed_by_the_step_whatever_happens_meanwhile(product, monkeypatch, step, function):
    monkeypatch.setattr(parsing, "_TEXTS_PER_BATCH", 70)
    monkeypatch.setattr(search, "_NEWEST_TEXTS", 1)
    (market := product.market()).post([review(id=f"r{n}", text=f"Lid {n}") for n in range(200)])
    market.post([review(id="late", text="A lid")])
    assert (found(market, q="lid"), market.get()["state"]) == ("late", "working")
    meanwhile = [lambda: market.ok("DELETE", "/reviews/r0"), lambda: market.post([review(id="r100", text="A spout")])]

    work = getattr(step, function)

    def disturbed(*given):
        if meanwhile:
            meanwhile.pop(0)()
        return work(*given)

    monkeypatch.setattr(step, function, disturbed)
    product.run("parse", "index", "parse", "index")
    assert (len(market.items("/reviews", q="lid")), found(market, q="spout")) == (199, "r100")
    assert (entries(product), product.ready("parse"), product.ready("index")) == (200, [], [])


def test_a_batch_may_be_gone_before_it_is_loaded_or_hold_no_word(product, monkeypatch):
    monkeypatch.setattr(parsing, "_TEXTS_PER_BATCH", 1)
    texts = {"first": "A lid", "gone": "A lid too", "link": "https://x.example", "signs": "...", "last": "Lids"}
    (market := product.market()).post([review(id=name, text=text) for name, text in texts.items()])
    product.worker = replace(product.worker, on_progress=lambda *_: market.call("DELETE", "/reviews/gone"))
    product.run("parse", "index")
    assert (found(market, q="lid"), entries(product)) == ("first last", 4)


def test_the_models_do_not_wait_for_the_index(embedded):
    (market := embedded.market(warm_up=300)).post(simulated(last="2026-03"))
    embedded.now += timedelta(seconds=2)
    embedded.run("parse", "read", "fit", "score")
    assert (bool(market.items("/topics")), entries(embedded), market.get()["state"]) == (True, 0, "working")


def test_a_long_run_of_parsing_does_not_hold_up_scores(embedded):
    (market := embedded.market()).post([review(text="A lid")])
    with embedded.db.lock(STEPS["parse"].lock_name(1), wait=False):
        embedded.run("score")
    assert len(market.scores()) == 1


@pytest.mark.slow
def test_texts_parsed_on_every_core_are_read_as_those_parsed_on_one(embedded, monkeypatch):
    alone = embedded.market("alone", warm_up=300).load(simulated(last="2026-03"))
    monkeypatch.setattr(parsing, "_MANY", 1)
    monkeypatch.setattr(parsing, "_TEXTS_PER_BATCH", 70)
    monkeypatch.setattr(cores, "usable_cores", lambda: 2)
    shared = embedded.market("shared", warm_up=300).load(simulated(last="2026-03"))
    assert shared.items("/reviews", q="lid") == alone.items("/reviews", q="lid") != []


def test_what_the_models_pass_over_can_still_be_searched_for(product):
    market = post(product.market(), coded="Order #88213 is lost, write to jo@x.example", turn="It is good but slow")
    post(market, stray="Die Häuser sind sehr schön, aber der Weg dorthin ist leider viel zu weit.")
    searches = {'"order 88213"': "coded", "jo@x.example": "coded", '"good but slow"': "turn", "häuser": "stray"}
    assert {each: found(market, q=each) for each in searches} == searches


def test_the_index_follows_the_markets_language(product):
    market = post(product.market(), a="Häuser")
    product.work()
    assert (found(market, q="Haus"), found(market, q="häuser")) == ("", "a")
    market.ok("PATCH", "", {"language": "de"})
    product.work()
    assert found(market, q="Haus") == found(market, q="häuser") == "a"


def test_a_deleted_word_is_in_neither_the_database_file_nor_a_backup(embedded, tmp_path):
    market = post(embedded.market(), gone="quillfeather was rude", kept="Fine")
    assert found(market, q="quillfeather") == "gone"
    market.ok("DELETE", "/reviews/gone")
    embedded.work()
    with embedded.db.read() as session:
        keys = set(session.scalars(select(SearchKey.key)))
    assert [keys.issuperset(word_keys(word, language("en"))) for word in ("fine", "quillfeather")] == [True, False]
    back_up(embedded.db, tmp_path / "all.backup", lambda _: None)
    with embedded.db.write() as session:
        session.connection().exec_driver_sql(
            "INSERT INTO search_index (search_index, rank) VALUES ('integrity-check', 1)"
        )
    embedded.db.engine.dispose()
    for file in (tmp_path / "all.backup", Path(embedded.db.engine.url.database)):
        assert b"quillfeather" not in file.read_bytes()


def test_an_inflected_word_is_found_with_or_without_its_accents(embedded):
    texts = {"with": "Trop de problèmes", "without": "Que des problemes", "none": "Rien à dire"}
    market = embedded.market(language="fr").load([review(id=key, text=text) for key, text in texts.items()])
    for word in ("problèmes", "problemes"):
        assert {row["id"] for row in market.items("/reviews", q=word)} == {"with", "without"}
