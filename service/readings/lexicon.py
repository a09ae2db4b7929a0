"""A market's words, each with a number. Tokens are stored as these numbers."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import UniqueConstraint, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.arrays import Ints
from model.text.languages import language
from model.text.tokens import Tokens, passage_end
from model.text.words import Role, Word, key_of
from service.base.bulk import in_chunks, insert_columns
from service.base.columns import CLUSTERED, Table, owned_by


class LexiconEntry(Table):
    __tablename__ = "lexicon"
    __table_args__ = (UniqueConstraint("market_id", "key"), CLUSTERED)

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)  # 0 ends a passage, and has no row
    key: Mapped[int]  # of the language and the spelling, which may be too long for an index
    language: Mapped[str]
    spelling: Mapped[str]
    form: Mapped[str]
    lemma: Mapped[str]
    role: Mapped[int]
    known: Mapped[bool]


def number_words(session: Session, market_id: int, tokens: Tokens) -> Ints:
    """Return the number of each of `tokens.words`, and add the new ones. The caller holds the market's lock."""
    own, connection = LexiconEntry.market_id == market_id, session.connection()
    keys = [key_of(f"{word.language.code} {word.spelling}") for word in tokens.words]
    known, numbers = select(LexiconEntry.key, LexiconEntry.id).where(own), {keys[0]: 0}
    for some in in_chunks(keys):
        numbers.update(connection.execute(known.where(LexiconEntry.key.in_(some))).all())
    commonest_first = np.argsort(-np.bincount(tokens.word), kind="stable").tolist()  # low numbers take less room
    new = [at for at in commonest_first if keys[at] not in numbers]
    first, words = (
        (connection.scalar(select(func.max(LexiconEntry.id)).where(own)) or 0) + 1,
        [tokens.words[at] for at in new],
    )
    ids, new_keys = range(first, first + len(new)), [keys[at] for at in new]
    columns = {name: [getattr(word, name) for word in words] for name in ("spelling", "form", "lemma", "known")}
    columns |= {"language": [word.language.code for word in words], "role": [int(word.role) for word in words]}
    insert_columns(
        connection, LexiconEntry.__table__, {"market_id": [market_id] * len(new), "id": ids, "key": new_keys, **columns}
    )
    numbers.update(zip(new_keys, ids, strict=True))
    return np.array([numbers[key] for key in keys])


class Lexicon:
    """Loads each word once."""

    def __init__(self, market_id: int) -> None:
        self._market_id, self._words = market_id, {0: passage_end()}

    def tokens(self, session: Session, numbers: Ints, passages: Sequence[int] | Ints) -> Tokens:
        """`passages` counts each review's."""
        is_used = np.bincount(numbers, minlength=1) > 0
        is_used[0] = True
        word = (is_used.cumsum(dtype=np.int32) - 1)[numbers]
        return Tokens.of(self.words(session, np.flatnonzero(is_used).tolist()), word, passages)

    def words(self, session: Session, numbers: Sequence[int]) -> list[Word]:
        table = LexiconEntry
        query = select(table.id, table.spelling, table.form, table.lemma, table.language, table.role, table.known)
        for some in in_chunks([number for number in numbers if number not in self._words]):
            rows = session.connection().execute(query.where(table.market_id == self._market_id, table.id.in_(some)))
            for number, spelling, form, lemma, code, role, known in rows:
                self._words[number] = Word.of(spelling, form, lemma, language(code), Role(role), known=known)
        return list(map(self._words.__getitem__, numbers))
