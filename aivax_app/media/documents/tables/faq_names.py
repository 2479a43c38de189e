"""Finds the columns of an FAQ: its questions, answers and links."""

import re
import unicodedata

from aivax_app.media.documents.tables.headers import could_name_a_column
from aivax_app.media.documents.tables.rows import Row

# Header names for each kind of column: clear ones, which also match inside a longer name, then vague ones.
_QUESTION = ("question", "pergunta", "pregunta", "duvida", "questao"), ("q", "p", "faq", "title", "titulo")
_ANSWER = (
    ("answer", "resposta", "respuesta", "response", "reply", "solution", "solucao"),
    ("a", "r", "content", "conteudo", "text", "texto"),
)
_LINK = ("link", "url"), ("source", "fonte", "page", "pagina")


def link_column(cells: list[str]) -> int | None:
    return _column(cells, _LINK)


def faq_columns(cells: list[str]) -> tuple[int, int] | None:
    """The question's and the answer's column, if these cells are an FAQ's header."""
    question, answer = _column(cells, _QUESTION), _column(cells, _ANSWER)
    return None if question is None or answer is None or question == answer else (question, answer)


def _column(cells: list[str], names: tuple[tuple[str, ...], tuple[str, ...]]) -> int | None:
    clear, vague = names
    words = [_words(cell) if could_name_a_column(cell) else [] for cell in cells]
    for matches in (
        lambda said: len(said) == 1 and said[0] in clear,
        lambda said: set(said) & set(clear) and not set(said) & {"id", "no", "number", "numero", "type"},
        lambda said: len(said) == 1 and said[0] in vague,
    ):
        for column, said in enumerate(words):
            if matches(said):
                return column
    return None


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return [word.removesuffix("s") for word in re.findall("[a-z]+", plain)]


def asked_columns(rows: list[Row]) -> tuple[int, int] | None:
    """A column that is mostly questions, and the wordiest other one."""
    columns = range(max(len(row.cells) for row in rows))
    asked = [sum(row.at(column).endswith("?") for row in rows) for column in columns]
    question = asked.index(max(asked))
    words = [sum(len(row.at(column).split()) for row in rows) * (column != question) for column in columns]
    return (question, words.index(max(words))) if asked[question] * 2 >= len(rows) and any(words) else None


def two_columns(rows: list[Row]) -> tuple[int, int] | None:
    used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    return (used[0], used[1]) if len(used) == 2 and all(len(row.filled) == 2 for row in rows) else None
