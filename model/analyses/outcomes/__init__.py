"""rTopicVec: topics in the space of word vectors, learned jointly with a regression on them."""
