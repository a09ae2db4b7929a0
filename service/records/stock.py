"""The sentences that platforms put in place of a text that nobody wrote."""

import re

LONGEST = 160  # characters

# A platform speaks of the reviewer in the third person. Each line has its words for them, for "not" and for a text.
_OF_THE_REVIEWER = (
    (
        "(?:the |this )?(?:user|customer|guest|reviewer|buyer|shopper|author|client|member)",
        "(?:did|has|chose|does) ?n.t(?: to)? (?:writ|leave|left|add|provide|submit|give)|(?:left|wrote|gave) no",
        "review|comment|text|feedback",
    ),
    ("(?:der|dieser) (?:nutzer|benutzer|kunde|gast|käufer)", "hat(?: \\w+){0,5} keinen?", "kommentar|text|rezension"),
    ("(?:l.|le |cet? )(?:utilisateur|client|acheteur)", "n.a (?:pas|laissé aucun)", "commentaire|avis|texte"),
    ("(?:el|este) (?:usuario|cliente|comprador|huésped)", "no (?:ha )?(?:escri|dej)", "comentario|reseña|opinión"),
    ("(?:o|este) (?:usuário|utilizador|cliente|comprador)", "não (?:escreveu|deixou)", "comentário|avaliação"),
    ("(?:l.|il |questo )(?:utente|cliente|ospite)", "non ha (?:scritto|lasciato)", "commento|recensione"),
    ("(?:de|deze) (?:gebruiker|klant|gast|koper)", "heeft geen", "review|recensie|opmerking|toelichting|tekst"),
    ("(?:pengguna|pembeli|pelanggan)(?: ini)?", "tidak (?:menulis|memberi|meninggalkan)", "ulasan|komentar"),
)
_REST = r"(?:(?!\b(?:i|me|my|we)\b)[^.!?])*"
_THERE_IS_NONE = (
    r"(?:there (?:is|are|was|were) |this (?:review|rating) (?:has|contains) )?no (?:written |review )?"
    r"(?:comments?|text|review)(?: (?:is|are|was|were|has been))? (?:available|left|provided|given|written|submitted)"
    r"(?: (?:for|with) this \w+| by (?:the|this) (?:user|customer|guest|reviewer|buyer))*",
    r"this (?:review|rating) (?:has|contains) no (?:written )?(?:comments?|text|content)",
    r"(?:[此该]?(?:用户|买家)|评价方)(?:没有|未)(?:及时)?(?:填写|做出|作出)(?:评价|评论)(?:内容)?(?:\W系统默认好评)?",
)
_PATTERNS = [
    *(f"{who} (?:{did_not}){_REST}(?:{text}){_REST}" for who, did_not, text in _OF_THE_REVIEWER),
    *_THERE_IS_NONE,
]
_STOCK = re.compile(rf"\W*(?:{'|'.join(_PATTERNS)})\W*", re.IGNORECASE)


def is_stock(text: str) -> bool:
    return len(text) <= LONGEST and _STOCK.fullmatch(text) is not None
