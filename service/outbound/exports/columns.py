"""The columns of each CSV. A spreadsheet may find them by their places, so those that were released never move."""

from pydantic import BaseModel

from service.outbound.exports.schemas import Subject

ON_SCALE = "_in_scale"  # such a column repeats a figure on the market's own scale, and is named for its unit
_JSON_ONLY = ("passages",)

_SCORE = "brand slice score low high text_score mean_rating reviews provisional text_provisional"
_AFTER_SCORE = "score_in_scale low_in_scale high_in_scale copies pretrained"
_RELEASED: dict[Subject, str] = {
    "reviews": """id brand posted_at slice rating title text source product category url metrics polarity topics
        copy_of language topic_names attributes problems problem_names""",
    "scores": f"{_SCORE} {_AFTER_SCORE}",
    "rankings": f"{_SCORE} rank rank_low rank_high {_AFTER_SCORE}",
    "topics": "id name slice share reviews words quote quoted_review provisional origin born_on",
    "alerts": """brand slice direction change rating_change rating_before from_text reviews status since baseline_from
        baseline_to ended latest_change market_change market_wide provisional id market drivers peak_day peak_count
        pretrained kind counted count usual day first_day last_day topic topic_name concentration""",
    "heat-map": "brand topic name reviews share sentiment lead thin low high lead_is_clear",
    "priorities": "topic name complaints complaint_rate rivals_rate cost cost_low cost_high trend quotes",
    "problems": """id name kind topic reviews rate rivals_rate cost cost_low cost_high trend first_seen last_seen
        fixed_on summary quotes""",
    "drivers": """kind topic contribution discussed liked share_before share words name quotes contribution_in_scale
        is_clear concentration""",
    "tags": "phrase reviews sentiment",
    "outcomes": """response words share coefficient low high mean reviews held_out_reviews held_out_error
        error_of_the_mean""",
    "neighbours": "product brand distance themes score_gap reviews score_gap_in_scale",
}


def columns_of(subject: Subject, shape: type[BaseModel]) -> list[str]:
    """A new field comes last, wherever it stands in the JSON."""
    names = dict.fromkeys([*_RELEASED.get(subject, "").split(), *shape.model_fields])
    return [name for name in names if name not in _JSON_ONLY]
