"""Reads a curl command as the request that it would send. It opens no file and sends nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from aivax_app.gateway.actions import command_words

_SHORT = {
    "X": "request",
    "H": "header",
    "d": "data",
    "u": "user",
    "b": "cookie",
    "A": "user-agent",
    "e": "referer",
    "F": "form",
    "T": "upload-file",
    "K": "config",
    "E": "cert",
    "x": "proxy",
    "G": "get",
    "I": "head",
    "k": "insecure",
}
_DATA = ("data", "data-raw", "data-binary", "data-ascii", "data-urlencode", "json")
_AS_HEADER = {"cookie": "Cookie", "user-agent": "User-Agent", "referer": "Referer"}
_REFUSED = {
    **dict.fromkeys(("form", "form-string"), "An action cannot send a multipart form. Use JSON or -d."),
    **dict.fromkeys(("upload-file", "config"), "An action cannot read a file."),
    **dict.fromkeys(("digest", "ntlm", "negotiate", "aws-sigv4"), "An action cannot sign in that way."),
}
_NOTED = ("insecure", "cert", "key", "cacert", "proxy", "resolve", "connect-to", "unix-socket")
_SHORT_WITH_VALUE = "XHdubAeFTKExomwcDrUYyzCQ"
_LONG_WITH_VALUE = {
    *_DATA,
    *_AS_HEADER,
    *_NOTED[1:],
    *("request", "header", "user", "url", "url-query", "oauth2-bearer", "output", "max-time", "write-out"),
    *("connect-timeout", "retry", "retry-delay", "retry-max-time", "max-redirs", "cookie-jar", "dump-header"),
    *("range", "proxy-user", "limit-rate", "interface", "capath", "cert-type", "noproxy", "proto", "trace"),
}


@dataclass
class Command:
    method: str = ""
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    data: list[str] = field(default_factory=list)
    user: str | None = None
    ignored: list[str] = field(default_factory=list)
    """Options that change how curl connects, and that an action has no setting for."""


def read(text: str) -> Command:
    command, query, addresses, is_get = Command(), list[str](), list[str](), False
    for option, value in _options(_after_curl(text)):
        if option in _REFUSED:
            raise ValueError(f"{_REFUSED[option]} The command has --{option}.")
        if option == "url":
            addresses.append(value)
        elif option == "url-query":
            query.append(_url_encoded(value))
        elif option == "get":
            is_get = True
        else:
            _apply(command, option, value)
    if is_get:
        query, command.data = [*query, *command.data], []
    command.url = _address(addresses)
    if query:
        command.url += ("&" if "?" in command.url else "?") + "&".join(query)
    command.method = command.method or ("POST" if command.data else "GET")
    return command


def _after_curl(text: str) -> list[str]:
    if re.search(r"^\s*(\$\w+ = )?Invoke-(WebRequest|RestMethod)\b", text, re.IGNORECASE | re.MULTILINE):
        raise ValueError("This is PowerShell's own command. In the browser, choose Copy as cURL.")
    # A prompt, a comment or a Markdown fence may come with it.
    start = re.search(
        r"^(?:[^\n#]{0,80}?[$>%] ?|[ \t]*(?:# )?)curl(?:\.exe)?(?=\s)", text, re.I | re.MULTILINE
    )
    if not start:
        raise ValueError("Paste a command that starts with curl.")
    rest = text[start.end() :].strip().removesuffix("```")
    return command_words.split(f"curl {rest}")[1:]


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    """By their long names. A word that is no option is a `url`."""
    rest = iter(words)

    def value_of(option: str) -> str:
        if (value := next(rest, None)) is None:
            raise ValueError(f"The command ends after {option}, which needs a value.")
        return value

    for word in rest:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            yield name, value_of(word) if name in _LONG_WITH_VALUE and not equals else value
        elif word.startswith("-"):
            for at, letter in enumerate(word[1:], 2):
                if letter in _SHORT_WITH_VALUE:
                    yield _SHORT.get(letter, ""), word[at:] or value_of(word)
                    break
                yield _SHORT.get(letter, ""), ""
        else:
            yield "url", word


def _apply(command: Command, option: str, value: str) -> None:
    if option in ("request", "head"):
        command.method = value.upper() or "HEAD"
    elif option == "header":
        name, _, text = value.partition(":")
        if name.strip() and text.strip():
            command.headers[name.strip()] = text.strip()
    elif option in _AS_HEADER:
        command.headers[_AS_HEADER[option]] = value
    elif option == "oauth2-bearer":
        command.headers["Authorization"] = f"Bearer {value}"
    elif option == "user":
        command.user = value
    elif option in _DATA:
        if value.startswith("@") and option != "data-raw":
            raise ValueError(f"The body is in a file, {value[1:100]}. Put its text in the command.")
        command.data.append(_url_encoded(value) if option == "data-urlencode" else value)
    elif option in _NOTED:
        command.ignored.append(f"--{option}")


def _url_encoded(text: str) -> str:
    name, equals, value = text.partition("=")
    return f"{name}={quote(value, safe='{}', errors='replace')}" if equals else quote(text, errors="replace")


def _address(words: list[str]) -> str:
    full = [word for word in words if "://" in word]
    if len(full) > 1:
        raise ValueError("The command has several addresses. Paste one request at a time.")
    if not (found := full or words):
        raise ValueError("The command has no address.")
    # Browsers put a backslash before the brackets that curl would read as a range.
    url = re.sub(r"\\([\[\]{}])", r"\1", found[0]).partition("#")[0]
    if variable := re.match(r"(?:\w+://)?(\{\{[^}]*\}\}|\$\{?\w+\}?)", url):
        raise ValueError(f"Put the API's address in place of {variable[1]}.")
    if full:
        return url
    return f"{'http' if re.match(r'localhost|[0-9.]+([:/]|$)', url) else 'https'}://{url}"
