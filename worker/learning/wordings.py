"""Have the pretrained encoder find other wordings for the defined topics that have none yet."""

from collections.abc import Callable

import torch

from model.teacher_outputs import Sampling
from model.topics.meaning import Lexicon
from service.readings.fits import Fit
from service.readings.texts import AT_RANDOM, MOST_REVIEWS, Texts, find_texts
from service.readings.topics import all_topics
from service.records.reviews import Review
from worker.jobs import Job
from worker.learning.teachers import encoder_for, teachers_for
from worker.learning.teaching import cutoff


def find_wordings(job: Job, device: torch.device, fit: Fit, load: Callable[[list[int]], Texts]) -> None:
    with job.reading() as (session, market):
        wanted = {
            each.id: each.phrases for each in all_topics(session, market) if each.phrases and each.wordings is None
        }
        if not wanted or not fit.sampling or not (sampling := Sampling(*fit.sampling)).encoded:
            return
        sample = Review.market_id == market.id, Review.text_digest < cutoff(sampling.encoded)
        ids, _ = find_texts(session, sample, AT_RANDOM, most=MOST_REVIEWS)
    if not (texts := load(ids.tolist())):
        return
    lexicon = Lexicon(texts, (teachers_for(job, device) if sampling.rated else encoder_for(job, device, ["en"])).encode)
    found = {
        topic_id: lexicon.wordings([each for each in phrases if each[0] != "-"]) for topic_id, phrases in wanted.items()
    }
    with job.writing() as (session, market):
        market.topic_edits += 1
        for topic in all_topics(session, market):
            if topic.id in found and topic.phrases == wanted[topic.id]:  # else they have just been changed
                topic.wordings, topic.last_edit = found[topic.id], market.topic_edits
