"""The teachers of an English market. They are built in, but for the small encoder, and read every text."""

import numpy as np

from model.arrays import Floats
from model.reading.verdicts import stars_by_student
from model.teacher_outputs import TeacherOutputs
from model.text.corpus import Corpus
from model.text.embeddings import mean_vectors


def english_outputs(corpus: Corpus, encoded: Floats | None, of_strays: Floats | float) -> TeacherOutputs:
    """`encoded` has the encoder's vector for each passage. Texts in other languages have only the stars `of_strays`."""
    review = corpus.tokens.review_of_passage
    vectors, is_english = mean_vectors(corpus.tokens) if encoded is None else encoded, corpus.codes == "en"
    stars, is_read = np.where(is_english, stars_by_student(corpus), of_strays), is_english[review]
    return TeacherOutputs(stars, review[is_read], vectors[is_read], by_student=True, by_words=encoded is None)
