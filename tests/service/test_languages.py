"""Several languages in one market, read by its own ratings alone."""

import pytest

from service.readings.topics import Topic
from service.records.markets import get_market
from tests.harness import review, simulated, words
from tests.multilingual import bank_reviews


def bilingual(product):
    others = [review(id="stray", text="Der Deckel ist nicht dicht, und das nervt"), review(id="dots", text="...")]
    product.market(warm_up=300).load(bank_reviews("fr", 200) + bank_reviews("nl", 150) + others)


@pytest.fixture
def market(product, prepared):
    return prepared(product, bilingual)


def test_both_languages_are_read_and_the_market_says_why_the_rest_were_not(market):
    texts = market.get()["texts"]
    counts = [(each["language"], each["read"], each["illegible"], each["rare_language"]) for each in texts["languages"]]
    assert counts == [("fr", 200, 1, 0), ("nl", 150, 0, 0), ("de", 0, 0, 1)]
    assert (texts["total"], texts["read"], texts["waiting"], market.get()["state"]) == (352, 350, 0, "up_to_date")
    dutch = market.items("/reviews", language="nl")
    assert (len(dutch), {row["id"][:2] for row in dutch}) == (150, {"nl"})
    assert all((row["polarity"] > 0) == (row["rating"] == 5) for row in dutch)


def test_a_topic_shows_its_words_and_quote_in_the_chosen_language(market):
    topic_id = market.ok("POST", "/topics", {"name": "Cards", "phrases": ["cartes", "kaarten"]})["id"]
    market.product.work()
    for code, word in {"fr": "carte", "nl": "kaart"}.items():
        [topic] = [each for each in market.items("/topics", language=code) if each["id"] == topic_id]
        assert ({"carte", "kaart"} & set(words(topic)), word in topic["quote"]) == ({word}, True)
    assert market.call("GET", "/topics", language="ko").status_code == 422


def test_a_corrected_passage_is_read_in_the_language_of_its_review(market):
    market.load([review(id=1, text="Documenten! Ik ben zeer teleurgesteld, het is waardeloos.")])
    topic_id = market.ok("POST", "/topics", {"name": "Calls", "phrases": ["appel"]})["id"]
    with market.product.db.write() as session:
        session.get_one(Topic, (get_market(session, "m").id, topic_id)).wordings = ["document"]
    market.product.work()
    corrected = market.ok("POST", f"/topics/{topic_id}/corrections", {"review": 1, "passage": 0, "belongs": False})
    assert corrected["wider"]["taught"] == {"document": False}


def test_search_knows_the_inflections_of_each_language(market):
    assert {row["id"][:7] for row in market.items("/reviews", q="telefoons OR cartes")} == {"fr-card", "nl-phon"}


def test_a_posted_language_stays_for_as_long_as_its_text(product):
    def language(**fields):
        return market.load([review(id=1, **fields)]).items("/reviews")[0]["language"]

    market = product.market()
    assert language(text="Top", language="pt-BR") == language(rating=2) == "pt"
    assert language(text="De kaart is al drie weken geblokkeerd.", language="Dutch") == "nl"
    assert language(text=None) is None


def test_a_change_in_the_mix_of_languages_is_no_shift(product):
    def month(label, french):
        return bank_reviews("fr", french, label, 0.2) + bank_reviews("nl", 150 - french, label, 0.8)

    rows = [row for number in (3, 4, 5) for row in month(f"2026-0{number}", 130)] + month("2026-06", 20)
    market = product.market(warm_up=300).load(rows)
    assert market.items("/alerts") == []
    [change] = market.items("/mix-changes")
    assert (change["slice"], change["detail"][:38]) == ("2026-06", "Reviews in Dutch went from 13% to 87% ")
    drivers = market.get("/drivers", brand="Bank", slice="2026-06")
    assert drivers["items"][0]["kind"] == "mix"


@pytest.mark.parametrize(
    ("complaint", "praise", "term"),
    [
        ("로그인이 안되고 계속 멈춰요", "로그인은 빠르고 정말 편해요", "로그인"),
        ("这个盖子一直漏水很差", "这个盖子非常好用很满意", "盖子"),
    ],
)
def test_a_script_without_spaces_is_read_and_its_words_lead_to_all_their_reviews(embedded, complaint, praise, term):
    rows = [review(id=n, rating=1 + 4 * (n % 2), text=f"{(complaint, praise)[n % 2]} {n}") for n in range(240)]
    market = embedded.market(warm_up=200).load(rows)
    assert market.get()["texts"]["read"] == len(market.items("/reviews", term=term)) == 240
    assert all((row["polarity"] > 0) == (row["rating"] == 5) for row in market.items("/reviews"))


def test_a_stray_few_leave_a_market_in_one_language(embedded):
    market = embedded.market(warm_up=500).load(simulated() + bank_reviews("fr", 25))
    assert market.get()["texts"]["rare_language"] == 25
    assert market.call("GET", "/topics", language="fr").status_code == 422


def test_a_file_can_post_a_language_and_undoing_an_edit_keeps_it(embedded):
    market = embedded.market()

    def upload(content):
        return embedded.client.post(f"{market.path}/imports", files={"file": ("a.csv", content)}).json()["id"]

    upload("id,brand,posted_at,text,language\n1,Acme,2026-05-10,Top,nl")
    edit = upload("id,brand,posted_at,text,language\n1,Acme,2026-05-10,Top,de")
    assert [row["language"] for row in market.items("/reviews")] == ["de"]
    market.ok("DELETE", f"/imports/{edit}")
    assert [(row["text"], row["language"]) for row in market.items("/reviews")] == [("Top", "nl")]
