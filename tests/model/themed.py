"""Texts drawn from planted themes, for the analyses to recover."""

import numpy as np

from model.text.corpus import Corpus, Masks

THEMES = [
    "lid seal gasket hinge spout drip leak rim",
    "app wifi timer phone update login sync screen",
    "courier parcel box doorstep delay tracking van depot",
    "bean roast aroma crema grind brew cup espresso",
    "motor noise hum rattle vibration gear fan pump",
]
WORDS = np.array([theme.split() for theme in THEMES])


def draw(proportions, random, length=16):
    """Return texts whose words come in pairs from one theme, and the themes' shares in each."""
    themes = np.array([random.choice(len(THEMES), length // 2, p=row) for row in proportions]).repeat(2, axis=1)
    texts = [", ".join(row) for row in WORDS[themes, random.integers(0, WORDS.shape[1], themes.shape)]]
    return Corpus.of_texts(texts, Masks(["en"]), codes=["en"] * len(texts)), np.eye(len(THEMES))[themes].mean(axis=1)


def theme_of(words):
    [theme] = {at for word in words for at, row in enumerate(WORDS) if word in row}
    return theme
