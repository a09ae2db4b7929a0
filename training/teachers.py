"""The vocabulary, and what pretrained models and a lexicon know of each word in it."""

import json
import re
import unicodedata
from collections import Counter
from importlib.resources import files
from pathlib import Path

import numpy as np
import simplemma
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from model.arrays import Floats
from model.text.embeddings import SPECIAL_WORDS
from training.examples import SLOTS, all_words

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_CLASSIFIERS = (
    "nlptown/bert-base-multilingual-uncased-sentiment",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
)
_COMPONENTS = 128  # of the encoder's vectors
_SIDES = ("good happy well delight smile like", "bad unhappy badly trouble frown dislike wronged fails")  # slots


def vocabulary() -> list[str]:
    """Return the sentences' words, and then the dictionary words that two tokenisers and the lexicon hold."""
    by_rank = json.loads(Path(hf_hub_download("openai-community/gpt2", "vocab.json")).read_bytes())
    others = [piece[1:].lower() for piece in sorted(by_rank, key=by_rank.get) if piece[0] == "Ġ"]
    others += [*Path(hf_hub_download(ENCODER, "vocab.txt")).read_text(encoding="utf-8").split(), *_valences()]
    own = [word for word, _ in Counter(all_words()).most_common() if not word[0].isdigit()]
    known = [word for word in others if re.fullmatch("[a-z]{3,}", word) and simplemma.is_known(word, "en")]
    return list(dict.fromkeys([*SPECIAL_WORDS, *own, *map(str, range(11)), "-", *known]))


def features(words: list[str]) -> Floats:
    """Return [words, features]. The last two say whether the patterns list a word as praise, or as blame."""
    texts = [unicodedata.name(word).lower() if len(word) == 1 and not word.isascii() else word for word in words]
    vectors = outputs(ENCODER, texts)
    vectors -= vectors.mean(axis=0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_COMPONENTS:]
    logits = np.hstack([outputs(name, texts) for name in _CLASSIFIERS])
    lexicon = _valences()
    valence = np.array([lexicon.get(word, 0) for word in words])
    sides = [{each for slot in side.split() for each in SLOTS[slot]} for side in _SIDES]
    listed = np.array([[word in side for side in sides] for word in words])
    columns = [vectors / vectors.std() / 2, (logits - logits.mean(axis=0)) / logits.std(axis=0)]
    return np.column_stack([*columns, valence.clip(min=0), valence.clip(max=0), 2 * listed]).astype(np.float32)


def outputs(name: str, texts: list[str]) -> Floats:
    """Return the encoder's vectors, or a classifier's logits."""
    kind = AutoModel if name == ENCODER else AutoModelForSequenceClassification
    model, ids = kind.from_pretrained(name, dtype=torch.bfloat16), AutoTokenizer.from_pretrained(name)(texts).input_ids
    lengths, found = np.array(list(map(len, ids))), {}
    with torch.inference_mode():
        for length in np.unique(lengths):
            for some in torch.tensor(np.flatnonzero(lengths == length)).split(256):
                output = model(input_ids=torch.tensor([ids[at] for at in some]))[0].float()
                found |= zip(some.tolist(), (output.mean(dim=1) if name == ENCODER else output).numpy(), strict=True)
    return np.array([found[at] for at in range(len(texts))])


def _valences() -> dict[str, float]:
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    return {word: float(valence) for word, valence, *_ in (line.split("\t") for line in lines)}
