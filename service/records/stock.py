"""The sentences that platforms put in place of a text that nobody wrote.

Platforms word them in many ways, but from few words. A text that has any other word says something, and is kept.
"""

import re

LONGEST = 160  # characters

# A line to a language: English, German, French, Spanish, Portuguese, Italian, Dutch, Indonesian, Russian and Polish.
_NOT = """
    no not t without
    kein keine keinen ohne nicht
    pas aucun sans
    sin ningún
    não sem nenhum
    non senza nessun
    geen zonder
    tidak tanpa
    не без нет
    nie bez brak
"""
_TEXT = """
    comment comments review text written
    kommentar kommentare rezension
    commentaire commentaires avis texte
    comentario comentarios reseña opinión texto
    comentário comentários avaliação
    commento commenti recensione testo
    recensie opmerking toelichting tekst
    ulasan komentar
    отзыв отзыва комментарий комментария текста
    opinii komentarza recenzji
"""
# People write "no comment" too. A platform goes on to name the reviewer or the entry, or to say what was not done.
_OF_A_PLATFORM = """
    user customer guest reviewer buyer shopper author client member this available left provided given submitted
    nutzer benutzer kunde gast käufer verfügbar
    utilisateur acheteur disponible
    usuario cliente comprador huésped esta disponibles
    usuário utilizador disponíveis
    utente ospite disponibili
    gebruiker klant koper beschikbaar
    pengguna pembeli pelanggan
    пользователь покупатель гость
    użytkownik klient gość
"""
_OTHERS = """
    the a an any is are was were has have been did didn does doesn hasn chose to there and but only just with for by
    their write wrote leave add provide submit give gave contains content feedback rating rated star
    of on from about our product item purchase order shop store stay visit experience
    der die dieser diese hat eine und sondern nur für sind geschrieben hinterlassen abgegeben bewertung
    l le ce cet cette un une n il y est de d et mais que qu pour seulement laissé rédigé écrit note évaluation
    el este una ha hay tiene solo pero para escribió escrito dejó dejado valoración puntuación calificación entrada
    o um uma e mas apenas há escreveu deixou classificação nota
    questo questa ma per ci sono scritto lasciato valutazione
    deze een heeft en maar alleen voor geschreven achtergelaten gegeven beoordeling
    ini hanya dan menulis memberi memberikan meninggalkan penilaian
    этот и только оставил написал поставил оценку
    ten tylko napisał zostawił wystawił ocenę
"""
_NEEDED = [frozenset(words.split()) for words in (_NOT, _TEXT, _OF_A_PLATFORM)]
_WORDS = frozenset(_OTHERS.split()).union(*_NEEDED)
_WORD = re.compile(r"\w+")
_CHINESE = re.compile(
    r"\W*(?:[此该]?(?:用户|买家)|评价方)(?:没有|未)(?:及时)?(?:填写|做出|作出)(?:评价|评论)(?:内容)?(?:\W系统默认好评)?\W*"
)


def is_stock(text: str) -> bool:
    if len(text) > LONGEST:
        return False
    words = set()
    for found in _WORD.finditer(text.lower()):
        if found[0] not in _WORDS:
            return _CHINESE.fullmatch(text) is not None
        words.add(found[0])
    return all(words & needed for needed in _NEEDED)
