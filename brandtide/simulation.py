"""A simulated market of coffee makers, in which one brand's lids start to leak."""

import random
import tomllib
from datetime import date, timedelta
from importlib.resources import files
from typing import Any

QUALITY = {"Aurelio": 0.65, "Brewlark": 0.5, "Cinderpot": 0.55, "Dripwell": 0.25, "Emberly": 0.05, "Foamstone": -0.2}
FALLING_BRAND, FAULT = "Cinderpot", "lid"
FAULTY_MONTHS = 3  # closed ones, and the open one

_FAULT_RATE = 0.45
_PHRASES = tomllib.loads((files("brandtide") / "simulation.toml").read_text(encoding="utf-8"))
SUBJECTS = tuple(_PHRASES["subjects"])


def simulate_reviews(
    today: date, *, months: int = 18, per_month: int = 70, faulty_months: int = FAULTY_MONTHS
) -> list[dict[str, Any]]:
    """Return about `per_month` reviews a brand for each of the last `months` closed months, and for this one so far."""
    chance, reviews = random.Random(0), list[dict[str, Any]]()
    another_try, written = random.Random(1), set[str]()
    for age in range(months, -1, -1):
        year, month = divmod(today.year * 12 + today.month - 1 - age, 12)
        for brand, quality in QUALITY.items():
            for _ in range(round(per_month * chance.uniform(0.8, 1.2))):
                day = date(year, month + 1, 1) + timedelta(days=chance.randrange(28))
                faulty = brand == FALLING_BRAND and age <= faulty_months and chance.random() < _FAULT_RATE
                rating, text = simulate_review(chance, brand, quality, faulty=faulty)
                while text in written:  # it would be taken for a copy
                    rating, text = simulate_review(another_try, brand, quality, faulty=faulty)
                written.add(text)
                if day <= today:
                    posted = {"id": f"simulated-{len(reviews)}", "source": "simulated", "posted_at": day.isoformat()}
                    reviews.append(posted | {"brand": brand, "rating": rating, "text": text})
    return reviews


def simulate_review(chance: random.Random, brand: str, quality: float, *, faulty: bool) -> tuple[int, str]:
    mood = chance.gauss(-0.75, 0.25) if faulty else chance.gauss(quality, 0.5)
    subjects = [FAULT] if faulty else chance.sample(SUBJECTS, chance.choice((1, 1, 2)))
    sentences = []
    for subject in subjects:
        phrases = _PHRASES["subjects"][subject]
        for thing in chance.sample(phrases["things"], chance.choice((2, 2, 3)) if len(subjects) == 1 else 2):
            sentences.append(f"{thing} {chance.choice(phrases[_side(chance, mood)])}.")
    if chance.random() < 0.6:
        sentences.append(chance.choice(_PHRASES["verdicts"][_side(chance, mood)]).format(brand=brand))
    return min(5, max(1, round(3 + 2 * mood))), " ".join(sentences)


def _side(chance: random.Random, mood: float) -> str:
    felt = chance.gauss(mood, 0.3)
    return "complaint" if felt < -0.2 else "praise" if felt > 0.25 else "neutral"
