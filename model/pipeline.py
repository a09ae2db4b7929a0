"""What follows the reader: passages get a verdict and topics, and dBTM learns from them.

The workers and `evaluate` both run this. Each part has `fit`, `predict` and `update`, and a state of its own.
"""

from model.reading.reader import Reader
from model.reading.taught import TaughtReader
from model.reading.verdicts import judge
from model.text.corpus import Corpus
from model.topics.cues import Cues
from model.topics.dbtm import Passages

AnyReader = Reader | TaughtReader


def annotate(corpus: Corpus, reader: AnyReader | None, cues: Cues) -> Passages:
    """Return what dBTM takes. The corpus has the reader's `polarity`, unless the market has too little for a reader."""
    return Passages(corpus, cues.find(corpus.tokens), *judge(corpus, reader))
