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
    common_words: int = 600  # of English, that a word of another language may stand for, beside the thesaurus's
    least_cosine: float = 0.85  # of the two
    nonsense_cosine: float = 0.2  # with made-up words: from here on, the encoder may not know a word
    loose_cosine: float = 0.7  # the same two limits, for a word to take only the other's kind
    loose_nonsense: float = 0.4


class PatternSettings(NamedTuple):
    """Shares are of the passages that may report a problem. Odds are the log odds of trouble, against the market's."""

    least_passages: int = 4
    least_share: float = 0.0002
    least_chance: float = 0.3  # of being a problem
    broad_fault: float = 0.08  # beyond this share, a fault needs a thing too
    broad_odds: float = 0.5  # and these odds
    negated_share: float = 0.1  # of a thing's uses, for its lack to be a fault
    flaw_lift: float = 1.2  # times as often as by chance, for a flaw and a thing
    telling_lift: float = 5  # below it, a pair is less likely
    phrase_lift: float = 10  # a set phrase, such as "waiting period", may be of plain words
    phrase_share: float = 0.25  # of its rarer word's uses
    phrase_odds: float = 1.2
    wish_share: float = 0.4  # of a pattern's passages that are requests
    usual_flaw: float = 0.2  # of a subject's passages: if one flaw is in so many, the pair is the problem
    broad_subject: float = 0.02  # beyond this share, a subject is a topic and no problem,
    sore_odds: float = 1.5  # unless it has these odds


class ChanceSettings(NamedTuple):
    """The terms of the log odds that a pattern states a problem."""

    # By its form:
    fault: float = -1.0  # "cold"
    negation: float = -1.2  # is added for "no refund"
    flawed_thing: float = -1.1  # "wrong address"
    flawed_action: float = -1.8  # "slow to load"
    phrase: float = -0.7  # "waiting period"
    wish: float = -1.5
    subject: float = -1.6  # "wifi"
    unknown: float = -2.0  # a word that the thesaurus cannot place
    unknown_pair: float = -1.5
    # Times:
    trouble: float = 0.45  # its passages' log odds of being complaints or requests, against all others
    blame: float = 0.4  # and against neutral ones
    telling: float = 1.6  # how far they share other faults and things
    venting: float = -2.0  # and words that only vent
    lift: float = 1.2  # the log of a pair's lift, where that is low
    size: float = 0.28  # the log of its share, against the usual one
    breadth: float = -0.3  # and again for a subject, where that is high
    usual_share: float = 0.003


class ClusterSettings(NamedTuple):
    small_market: int = 5000  # passages that may report a problem. In larger ones, clusters measured no gain.
    sample: int = 2200
    longest_passage: int = 30  # words. The encoder's cost grows with them, and its vectors blur.
    context_weight: float = 0.9  # of its review's other passage, in a passage's vector. Several count for less.
    per_root: float = 1.9  # clusters, times the square root of the sample's size
    least_passages: int = 5
    least_coherence: float = 0.3
    broad_thing: float = 0.035  # beyond this share of the passages, a thing alone stands for no cluster
    plain_lift: float = 2  # of a pair that has a plain word
    least_precision: float = 0.5  # of each pattern, against its cluster
    least_f1: float = 0.3  # of them all
    weight: float = 3  # times its F1,
    f1_power: float = 3  # to this power


class ProblemSettings(NamedTuple):
    most_tried: int = 350
    most: int = 130  # that a fit finds
    most_shown: int = 150  # with those that come later
    least_reviews: int = 5
    uncentred: int = 30  # with few statements, less of their mean is taken off
    twins: tuple[float, float] = (0.68, 0.76)  # the cosine of two groups' statements: in English, and otherwise
    across_languages: float = 0.68  # and where they are in two languages
    words_weight: float = 0.3  # less is asked where their patterns' words have a cosine
    words_from: float = 0.4  # of more than this
    margin: float = 0.18  # more is asked of two clusters, and of a bare subject
    subject_cosine: float = 0.6  # whose word is less like the other's than this
    typical_weight: float = 0.6  # of a statement's cosine with the others, in choosing the name
    venting: float = 0.68  # the cosine of its statements with one that only vents, from which it is none
    mild: float = 0.65  # a fact's ratings lie above those of all complaints, by so many standard deviations
    taken: tuple[float, float] = (0.6, 0.8)  # of a pattern's passages, or a cluster's, that earlier ones may hold
    overlap: float = 0.45  # Dice's, with any one of those
    narrower: float = 0.3  # one that is so much smaller than an earlier one may lie within it,
    likelier: float = 0.7  # if the other's weight is below this share of its own
    one_fault: float = 0.25  # of a bare subject's passages. If no fault is in so many, the problem is broad.
    broad_weight: float = 0.4  # of its cost, in the order of what to fix: a team would fix one of its faults
    widening: float = 1.25  # times its passages: what a known problem must reach with more rules, to gain them


class SuddenSettings(NamedTuple):
    market_past: int = 300  # texts, before any term counts as new
    brand_past: int = 50
    times: float = 8  # its usual share of the reviews
    leader_reviews: int = 5  # of the term that leads a new subject
    leader_share: float = 0.015
    leader_z: float = 5.0
    sore: float = 0.5  # of its reviews report trouble with it. A new flavour's name is no problem.
    follower_reviews: int = 3  # and of one that may join it
    follower_z: float = 3.0
    related: float = 0.5  # a follower's cosine with the leader
    overlap: float = 0.5  # of a term's reviews hold a new subject's terms, for it to be part of that story


CONCEPTS, PATTERNS, CLUSTERS = ConceptSettings(), PatternSettings(), ClusterSettings()
CHANCE, PROBLEMS, SUDDEN = ChanceSettings(), ProblemSettings(), SuddenSettings()
