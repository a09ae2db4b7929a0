"""Each part's settings. A fit that was made under other settings of the reader, verdicts or dBTM is made again."""

from typing import NamedTuple


class ReaderSettings(NamedTuple):
    most_ngrams: int = 200_000  # beyond these, the rarest are forgotten
    least_frequency: float = 1.5  # in reviews, faded. The ridge leaves a rarer n-gram to naive Bayes.
    ridge_precision: float = 1.0  # of the prior on an n-gram's weight
    solver_rounds: int = 12
    odds_scale: float = 0.1  # brings naive Bayes' log odds to the size of the ridge's outputs
    level_prior_reviews: int = 200  # with fewer, a batch corrects the reader's level only in part
    head_penalty: float = 3.0  # L2, on the regression from those outputs to the five levels
    head_memory: int = 4000  # the latest rated reviews, which that regression is refitted to
    folds: int = 5  # of the cross-fitting in the warm-up
    passage_weights: tuple[float, float, float] = (2, 6, -0.5)  # of the ridge, naive Bayes and the review's mean


class StudentSettings(NamedTuple):
    """The shapes of the English models that ship with the package. A change needs `python -m training`."""

    word_width: int = 40
    state_width: int = 32  # of the LSTM, in each direction
    most_words: int = 60  # of a passage: the rest is not read
    clause_window: int = 5  # words on each side of a gap, which tell whether a clause ends there
    clause_odds: float = 2.5  # the log odds from which a sentence is cut there
    turn_odds: float = 1.5  # or between praise and blame
    run_on_turn_odds: float = -0.7  # or between those in a sentence that has no stop
    clause_width: int = 64  # of that model's hidden layer


class VerdictSettings(NamedTuple):
    """Weights are in log odds."""

    student_weight: float = 0.7  # below 1, since real passages are harder than those that it was trained on
    # For praise against complaint: of how a passage's words lean in its market, and of its review's rating or polarity.
    english_weights: tuple[float, float] = (1.0, 1.8)
    encoder_weight: float = 4.0  # more for that lean, where the encoder has read the passage
    other_weights: tuple[float, float] = (4.0, 2.2)  # where the student has not read the passage
    other_neutral: float = 1.1  # what a side must outweigh there
    support: float = 0.4  # in English, the share of that which speaks for one side. The rest is against the other.
    neutral_bias: float = -0.3  # the written sentences hold more facts than real reviews do
    other_brand_bias: float = -0.7  # a complaint that is wrongly put down to another firm is counted nowhere
    heading_weight: float = 4.0  # of "Pros" and "Cons"
    item_words: int = 8  # up to this length, a neutral passage under such a heading takes its side


class DbtmSettings(NamedTuple):
    most_terms: int = 8000
    theta_shape: float = 0.1  # of θ's Gamma prior. Below 1, a passage keeps to a few topics.
    beta_shape: float = 0.1  # the pseudo-count of every term in every topic
    shared_precision: float = 1.0  # of the prior on a term's η across all topics
    departure_precision: float = 4.0  # of the prior on one topic's departure from that
    first_sweeps: int = 8  # of variational EM, in the first fit
    update_sweeps: int = 2  # for each later slice
    theta_rounds: int = 2  # updates of θ in each sweep
    context_weight: float = 0.25  # of a review's other passages, as evidence of one passage's polarity


READER, DBTM = ReaderSettings(), DbtmSettings()
STUDENT, VERDICTS = StudentSettings(), VerdictSettings()


class ConceptSettings(NamedTuple):
    most_terms: int = 2500
    penalty: float = 0.05  # of the kernel ridge that tells a word's kind
    sure_share: float = 0.6  # of its squared outputs, for a kind to be told
    doubt: float = 0.01  # is added to those
    least_cosine: float = 0.45  # of two terms' vectors, for them to be one concept
    context_weight: float = 0.5  # of their passages' cosine, which is added to that
    synonymous: tuple[float, float] = (0.83, 1.0)  # the sum that they need: in English, and where cosines run higher


class PatternSettings(NamedTuple):
    """Shares are of the passages that may report a problem. Odds are the log odds of trouble, against the market's."""

    least_passages: int = 4
    least_share: float = 0.0002
    broad_fault: float = 0.08  # beyond this share, a fault needs a subject too
    broad_odds: float = 0.5  # and these odds
    fault_odds: float = -0.2
    negated_share: float = 0.1  # of a thing's uses, for its lack to be a fault
    flaw_lift: float = 1.2  # times as often as by chance, for a flaw and a thing
    telling_lift: float = 5  # below it, a pair weighs less
    phrase_lift: float = 10  # a set phrase, such as "waiting period", may be of plain words
    phrase_share: float = 0.25  # of its rarer word's uses
    phrase_odds: float = 1.2
    wish_share: float = 0.4  # of a pattern's passages that are requests
    broad_thing: float = 0.035  # beyond this share, a thing is a topic and no problem
    near_cosine: float = 0.5  # a thing is as broad as any that is this close: "rider" as "driver"
    odds_weight: float = 0.12  # in a thing's evidence, beside the share of its passages with its usual flaws
    breadth_weight: float = 0.08
    sore: float = 0.2  # the evidence that makes it a problem
    minor: float = 0.02  # or a minor one,
    minor_share: float = 0.018  # up to this share
    # Of a fault, a flaw in a thing, a set phrase, a wish, a sore thing and a minor one.
    weights: tuple[float, ...] = (1, 1, 0.8, 0.5, 0.22, 0.15)
    room: float = 0.4  # the share of its passages that must be left for a pattern
    thing_room: float = 0.62


class ClusterSettings(NamedTuple):
    small_market: int = 5000  # passages that may report a problem. In larger ones, clusters measured no gain.
    sample: int = 2200
    longest_passage: int = 30  # words. The encoder's cost grows with them, and its vectors blur.
    context_weight: float = 0.9  # of its review's other passage, in a passage's vector. Several count for less.
    per_root: float = 1.7  # clusters, times the square root of the sample's size
    least_passages: int = 5
    least_coherence: float = 0.3
    fault_share: float = 0.2  # of its passages, that have a fault or a flaw, or that ask for something
    plain_lift: float = 2  # of a pair that has a plain word
    least_precision: float = 0.5  # of each pattern, against its cluster
    least_f1: float = 0.3  # of them all
    weight: float = 5  # times its F1,
    f1_power: float = 3  # to this power
    room: float = 0.2


class ProblemSettings(NamedTuple):
    most_tried: int = 300
    most: int = 130  # that a fit finds
    most_shown: int = 150  # with those that come later
    least_reviews: int = 5
    size_power: float = 0.7  # of its passages, in the order that decides which are kept
    uncentred: int = 30  # with few statements, less of their mean is taken off
    twins: tuple[float, float] = (0.66, 0.76)  # the cosine of two groups' statements: in English, and otherwise
    like_faults: tuple[float, float] = (0.45, 0.7)  # the cosine of two faults' words,
    like_twins: float = 0.4  # and what is then asked of their statements
    restating_weight: float = 0.5  # less is asked of two that share their fault and their reviews
    cluster_margin: float = 0.15  # and more of two clusters, which the encoder has told apart already
    typical_weight: float = 0.6  # of a statement's cosine with the others, in choosing the name
    flaw_share: float = 0.7  # of a flaw's passages, for one problem to take them all,
    others_share: float = 0.15  # if others hold no more than this
    nested: float = 0.6  # of a problem's passages: one that lies so far within a larger one is left out
    least_widening: float = 0.25  # of a known problem's passages, for it to gain rules


class SuddenSettings(NamedTuple):
    market_past: int = 300  # texts, before any term counts as new
    brand_past: int = 50
    times: float = 8  # its usual share of the reviews
    leader_reviews: int = 5  # of the term that leads a new subject
    leader_share: float = 0.015
    leader_z: float = 5.0
    follower_reviews: int = 3  # and of one that may join it
    follower_z: float = 3.0
    related: float = 0.5  # a follower's cosine with the leader,
    overlap: float = 0.5  # or else the share of its reviews that hold the subject's other terms


CONCEPTS, PATTERNS, CLUSTERS = ConceptSettings(), PatternSettings(), ClusterSettings()
PROBLEMS, SUDDEN = ProblemSettings(), SuddenSettings()
