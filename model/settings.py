"""Each part's settings. They are stored with its fit, and a fit that was made under other settings is made again."""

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


class FinderSettings(NamedTuple):
    most_seeds: int = 1000
    neighbourhoods: int = 400  # further seeds
    least_passages: int = 4  # of a group, in the sample
    reach: float = 0.75  # a seed aims at passages that are this close to its own, where those have 1 among themselves
    longest_rule: int = 3  # terms
    most_rules: int = 12  # of a group, before twins are joined
    least_gain: float = 0.015  # in F1, for one more rule or term
    least_precision: float = 0.25  # of each rule after a group's first
    least_merit: float = 0.29  # a group's coherence, plus `fault_weight` times its fault, less its breadth
    fault_weight: float = 0.2
    most_breadth: float = 0.08  # so that a large group that is coherent may stay
    fair_fit: float = 0.42  # a passage that is further than this cosine from its group's centre counts against it
    least_worth: float = 0.6  # the cosines that a group must gain for its passages, in all
    least_lead: float = 0.01  # and for each of them, over what the other groups give it
    twin_distance: float = 0.1  # between two groups' centres, squared, as a share of the spread within them


class ProblemSettings(NamedTuple):
    most: int = 130  # that a fit finds
    most_shown: int = 150  # with those that come later
    least_reviews: int = 5
    verdict_weight: float = 0.4  # of fault, for a complaint or a request over a plain fact
    least_blame: float = 0.3  # a term blames if it has this weight in a regression of the passages' verdicts,
    most_plain: float = 0.8  # and stands in plain facts no more than this times as often as usual
    stress: float = 0.6  # of any word in a passage's vector. Its blame is added.
    rare: float = 0.02  # of the passages that may report a problem
    coherence_to_lead: float = 0.26  # of a common term's passages, for it to be a rule with any other
    coherence_alone: float = 0.28  # and by itself
    same_name: float = 0.9  # a cosine
    least_widening: float = 0.25  # of a known problem's passages, for it to gain rules


class SampleSettings(NamedTuple):
    trouble: int = 1000  # passages that may report a problem, drawn at random
    likely_faults: int = 4000  # and more, of those whose words foretell a fault
    longest_passage: int = 20  # words. The encoder's cost grows with them, and its vectors blur.
    word_weight: float = 0.15  # of a passage's own words, beside its meaning


class SuddenSettings(NamedTuple):
    market_past: int = 300  # texts, before any term counts as new
    brand_past: int = 50
    times: float = 8  # its usual share of the reviews
    leader_reviews: int = 5  # of the term that leads a new subject
    leader_share: float = 0.015
    leader_z: float = 5.0
    follower_reviews: int = 3  # and of one that may join it
    follower_z: float = 3.0
    passages: int = 150  # that are encoded with those terms, and as many without
    reach: float = 0.5  # a new subject's wordings stay together


FINDER, PROBLEMS, SAMPLE, SUDDEN = FinderSettings(), ProblemSettings(), SampleSettings(), SuddenSettings()
