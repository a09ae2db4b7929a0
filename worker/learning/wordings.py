"""Have the pretrained encoder find other wordings for the defined topics that have none yet."""

from collections.abc import Callable, Sequence

import torch

from model.lessons import Sampling
from model.text.batch import Batch
from model.topics.meaning import Lexicon
from service.readings.fits import Fit
from service.readings.texts import AT_RANDOM, MOST_REVIEWS, Text, find_texts, load_texts
from service.readings.topics import all_topics
from service.records.reviews import Review
from worker.jobs import Job
from worker.learning.teachers import teachers_for
from worker.learning.teaching import cutoff


def find_wordings(job: Job, device: torch.device, fit: Fit, prepared: Callable[[Sequence[Text]], Batch]) -> None:
    with job.reading() as (session, market):
        wanted = {
            each.id: each.phrases for each in all_topics(session, market) if each.phrases and each.wordings is None
        }
        if not wanted or not fit.sampling:
            return
        sample = Review.market_id == market.id, Review.text_digest < cutoff(Sampling(*fit.sampling).encoded)
        texts = load_texts(session, market, find_texts(session, sample, AT_RANDOM, most=MOST_REVIEWS)[0].tolist(), fit)
    if not texts:
        return
    lexicon = Lexicon(prepared(texts), teachers_for(job, device).encode)
    found = {topic_id: lexicon.wordings(phrases) for topic_id, phrases in wanted.items()}
    with job.writing() as (session, market):
        market.topic_edits += 1
        for topic in all_topics(session, market):
            if topic.id in found and topic.phrases == wanted[topic.id]:  # else they have just been changed
                topic.wordings, topic.last_edit = found[topic.id], market.topic_edits
