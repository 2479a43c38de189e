"""Tells a document's title from what programs write when the author gave none."""

import re

from aivax_app.media.documents.sections import one_line

_PLACEHOLDER = re.compile(
    r"""
    (untitled|sem\ título|sin\ título)(\ (document|page|presentation|spreadsheet))?
    | (documento|apresentação|planilha)\ sem\ título
    | anonymous | unknown | unspecified | none | null | undefined | no\ title | title | título
    | (new\ |word\ )?document | documento(\ do\ word)? | new\ page | (insert\ )?title\ here | page\ title
    | (powerpoint\ )?presentation | apresentação(\ do\ powerpoint)? | presentación(\ de\ powerpoint)?
    | slide | workbook | sheet | planilha | hoja | folha | feuil | tabelle
    | react\ app | vite\ app | about:blank
    """,
    re.I | re.X,
)
_FILE = re.compile(
    r"^microsoft (office )?(word|excel|powerpoint) - |^(book|pasta|plan|página)\d+$|^[a-z]:\\|^(file|https?)://"
    r"|\.(docx?|xlsx?|pptx?|od[tsp]|pdf|rtf|txt|md|html?|indd|qx[dp]|cdr|psd|tex|dvi|e?ps|tmp|jpe?g|png|tiff?)$",
    re.I,
)


def real_title(title: str) -> str:
    """The title on one line, or nothing if it is a placeholder, such as "(anonymous)", or a file's name."""
    title = one_line(title)
    bare = re.sub(r"[\s_-]*\d{1,3}$", "", title.strip("()[]<> "))
    return "" if _PLACEHOLDER.fullmatch(bare) or _FILE.search(title) or not re.search(r"\w", title) else title
