"""Simulated reviews of a bank in French and Dutch."""

import random

# By subject: in each language, a complaint and its praise.
SENTENCES = {
    "card": {
        "fr": ("La carte est bloquée depuis trois semaines.", "La carte est arrivée très rapidement."),
        "nl": ("De kaart is al drie weken geblokkeerd.", "De kaart werd heel snel geleverd."),
    },
    "fees": {
        "fr": ("Les frais sont beaucoup trop élevés.", "Les frais sont vraiment très bas."),
        "nl": ("De kosten zijn echt veel te hoog.", "De kosten zijn echt heel erg laag."),
    },
    "phone": {
        "fr": ("Personne ne répond jamais au téléphone.", "On est très aimable au téléphone."),
        "nl": ("Niemand neemt ooit de telefoon op.", "Ze zijn erg vriendelijk aan de telefoon."),
    },
}
VERDICTS = {
    "fr": ("Je suis très déçu, c'est lamentable.", "Je suis très content, c'est excellent."),
    "nl": ("Ik ben zeer teleurgesteld, het is waardeloos.", "Ik ben zeer tevreden, het is uitstekend."),
}


def bank_reviews(language, count, month="2026-05", complaints=0.5, brand="Bank"):
    """Each id begins with its review's language and subject."""
    chance, rows = random.Random(f"{language}{month}{brand}"), []
    for number in range(count):
        subject, praises = chance.choice(list(SENTENCES)), number >= complaints * count
        text = f"{SENTENCES[subject][language][praises]} {VERDICTS[language][praises]} ({month[5:]}.{number})"
        name = f"{language}-{subject}-{month}-{number}"
        rows.append({"id": name, "brand": brand, "posted_at": f"{month}-10", "rating": 1 + 4 * praises, "text": text})
    return rows
