"""Splits a pasted command into words, as sh, cmd or PowerShell would. It runs and expands nothing.

`shlex` knows neither `$'...'`, which browsers write for any body with a quote in it, nor Windows.
"""

import re

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "v": "\v"}
_SH = re.compile(
    r"""(?P<gap>\\[ \t]*\n|\\[ \t]+(?=-)|\s+)
      | (?P<end>[|;>]|&&)
      | \$'(?P<ansi>(?:[^'\\]|\\.)*+)'
      | '(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\]|\\.)*+)"
      | \\(?P<escaped>.|$)
      | (?P<plain><[\w -]+>|[^'"\\])""",
    re.VERBOSE | re.DOTALL,
)
_POWERSHELL = re.compile(
    r"""(?P<gap>`[ \t]*\n|\s+)
      | (?P<end>[|;])
      | '(?P<single>(?:[^']|'')*+)'
      | "(?P<double>(?:[^"`\\]|[`\\].|"")*+)"
      | `(?P<escaped>.|$)
      | (?P<plain>[^'"`])""",
    re.VERBOSE | re.DOTALL,
)
_WINDOWS = re.compile(r'(\\*+)"|(\\+|.)', re.DOTALL)
_UNCLOSED = "A quote is not closed. Copy the whole command."


def split(command: str) -> list[str]:
    text = command.replace("\r\n", "\n").strip()
    if "'" not in text and '"' not in text:
        # A word processor or a blog has curled the quotes.
        text = text.translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\""))
    outside_quotes = re.sub(r"""'[^']*'|(?<!\^)"(?:[^"\\]|\\.)*+["]""", "", text)
    if re.match(r"""[^'"]*\^["\n]""", text) or re.search(r"\s\^ *\n", outside_quotes):
        return _windows_words(_without_carets(text))
    if re.search(r"\s` *\n", outside_quotes):
        return _words(text, _POWERSHELL)
    return _words(text, _SH)


def _words(text: str, pieces: re.Pattern[str]) -> list[str]:
    words: list[str] = []
    at, is_in_word = 0, False
    while at < len(text):
        if not (piece := pieces.match(text, at)):
            raise ValueError(_UNCLOSED)
        at, kind = piece.end(), piece.lastgroup or ""
        if kind == "end":
            break
        if kind == "gap":
            # A backslash before a line break joins the two lines.
            is_in_word &= piece[0] == "\\\n"
            continue
        if not is_in_word:
            words.append("")
        is_in_word = True
        words[-1] += (_sh_text if pieces is _SH else _powershell_text)(kind, piece[kind])
    return words


def _sh_text(kind: str, text: str) -> str:
    if kind == "double":
        return re.sub(r'\\([$`"\\])|\\\n', lambda found: found[1] or "", text)
    if kind == "ansi":
        escape = r"(?:\\x[0-9a-fA-F]{2})+|\\(?:u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|[0-7]{1,3}|.)"
        units = re.sub(escape, _unescaped, text, flags=re.DOTALL)
        # Browsers write an emoji as two \u escapes.
        return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _unescaped(found: re.Match[str]) -> str:
    code = found[0][1:]
    if code[0] == "x" and len(code) > 1:
        raw = bytes.fromhex(found[0].replace("\\x", ""))
        try:
            return raw.decode()
        except UnicodeError:
            # Firefox writes é as \xe9.
            return raw.decode("latin-1")
    if code[0] in "uU" and len(code) > 1:
        return chr(int(code[1:], 16))
    if code[0] in "01234567":
        return chr(int(code, 8))
    return _ESCAPES.get(code, code if code in "\\'\"?" else found[0])


def _powershell_text(kind: str, text: str) -> str:
    if kind == "single":
        text = text.replace("''", "'")
    elif kind == "double":
        text = re.sub(r'`(.)|"(")', lambda at: at[2] or _ESCAPES.get(at[1], at[1]), text, flags=re.DOTALL)
    # Before version 7.3, PowerShell passes a quote on to a program only if a backslash comes before it.
    return text if re.search(r'(?<!\\)"', text) else text.replace('\\"', '"')


def _without_carets(text: str) -> str:
    """cmd's own pass. Inside plain quotes a caret is itself, which is why browsers write `^"`."""
    return re.sub(
        r'\^ *\n(\n?)|\^(.)|("[^"\n]*")', lambda at: at[3] or at[2] or at[1] or "", text, flags=re.DOTALL
    )


def _windows_words(text: str) -> list[str]:
    """The rules by which a Windows program reads its command line."""
    words: list[str] = []
    is_quoted, is_in_word, closed_at = False, False, -1
    for piece in _WINDOWS.finditer(text):
        slashes, other = piece[1], piece[2]
        if other and other.isspace() and not is_quoted:
            is_in_word = False
            continue
        if not is_in_word:
            words.append("")
        is_in_word = True
        if other:
            words[-1] += other
        elif len(slashes) % 2:
            words[-1] += slashes[: len(slashes) // 2] + '"'
        else:
            # Two quotes inside quotes stand for one.
            words[-1] += slashes[: len(slashes) // 2] + ('"' if closed_at == piece.end() - 1 else "")
            closed_at = piece.end() if is_quoted else -1
            is_quoted = not is_quoted
    if is_quoted:
        raise ValueError(_UNCLOSED)
    return words
