"""Which addresses are the same page, and which belong to an import."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import quote, unquote, urljoin, urlsplit, urlunsplit

_MAX_LENGTH = 2048
_PORTS = {"http": ":80", "https": ":443"}
_UNESCAPED = "%/:@!$&'()*+,;=?[]|^"
_TRACKING = re.compile(
    r"utm_\w+|(g|d|fb|ms|tw|tt|y)cl(k?id|src)|[gw]braid|gad_\w+|srsltid|_g[al]|mc_[ce]id|_hs(enc|mi)"
    r"|__hs(tc|sc|fp)|hsctatracking|mkt_tok|igshid|li_fat_id|(mtm|pk)_(campaign|source|medium|kwd)"
    r"|phpsessid|jsessionid",
    re.I,
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/]*", re.I)
_PAGE_FILE = re.compile(r"/([^/]+\.([sx]?html?|php|aspx?|jsp|cfm)|index)$", re.I)
_INDEX_FILE = re.compile(r"/(index|default)\.\w+$", re.I)
# Scripts are told by their media type instead, since `/guides/node.js` may well be an article.
_ASSET = re.compile(
    r"\.(png|jpe?g|gif|webp|avif|svg|ico|bmp|css|rss|atom|woff2?|[ot]tf|eot"
    r"|mp[34]|mov|webm|ogg|wav|zip|gz|tgz|rar|7z|exe|msi|dmg|apk|iso)$",
    re.I,
)


def cleaned(link: str, base: str = "", *, keep_query: bool = False) -> str | None:
    """The full address, without its fragment and tracking parameters. None if it is not a web address.

    `keep_query` is for a server's own redirect, which may insist on a parameter or have signed it.
    """
    try:
        parts = urlsplit(urljoin(base, link.strip()))
        if parts.scheme not in _PORTS or not parts.hostname or "@" in parts.netloc or parts.port == 0:
            return None
        host = parts.netloc.lower().removesuffix(_PORTS[parts.scheme])
        host = host if host.isascii() else host.encode("idna").decode()
        path = quote(_SESSION_IN_PATH.sub("", parts.path), _UNESCAPED) or "/"
        # `urljoin` leaves the dots in a full address, where they would lead out of the import's path.
        path = urlsplit(urljoin("http://host", "/." + path)).path if "/." in path else path
        kept = [one for one in parts.query.split("&") if not _TRACKING.fullmatch(one.partition("=")[0])]
        query = quote(parts.query if keep_query else "&".join(kept), _UNESCAPED)
        url = urlunsplit((parts.scheme, host, path, query, ""))
    except ValueError:
        return None
    return url if keep_query or len(url) <= _MAX_LENGTH else None


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def site(url: str) -> str:
    """The host and any unusual port. Sites list themselves with and without `www.`, on either scheme."""
    return urlsplit(url).netloc.lower().removeprefix("www.").removesuffix(":443").removesuffix(":80")


def loosely(url: str) -> str:
    """A form of the address that its usual redirects share."""
    return (cleaned(url) or url).partition("://")[2].removeprefix("www.").rstrip("/")


def folder(url: str) -> str:
    """`/help/` for `/help`, `/help/` and `/help/index.html`."""
    return _PAGE_FILE.sub("", unquote(urlsplit(url).path)).rstrip("/") + "/"


def is_front_page(url: str, path: str) -> bool:
    """Whether the address is the page that the folder `path` opens with."""
    return _INDEX_FILE.sub("", unquote(urlsplit(url).path)).rstrip("/") + "/" == path


def is_asset(url: str) -> bool:
    return bool(_ASSET.search(urlsplit(url).path))


@dataclass(frozen=True)
class Scope:
    """The part of a site that an import covers."""

    home: str
    path: str = "/"
    exclude: Sequence[str] = ()

    def on_site(self, url: str) -> bool:
        return site(url) == site(self.home)

    def covers(self, url: str) -> bool:
        return self.on_site(url) and f"{unquote(urlsplit(url).path)}/".startswith(self.path)

    def excludes(self, url: str) -> bool:
        parts = urlsplit(url)
        path = unquote(parts.path)
        forms = (path, f"{path}/", f"{path}?{unquote(parts.query)}" if parts.query else path)
        return any(
            fnmatchcase(form, glob) for pattern in self.exclude for glob in _globs(pattern) for form in forms
        )

    def wants(self, url: str) -> bool:
        return self.covers(url) and not self.excludes(url)

    def at_home(self, url: str) -> str:
        """An address on this site, with the scheme and host that the site answered on."""
        return origin(self.home) + url.removeprefix(origin(url)) if self.on_site(url) else url


def _globs(pattern: str) -> tuple[str, str]:
    """The pattern, in which only `*` is special, and everything under it."""
    glob = re.sub(r"[?\[]", r"[\g<0>]", unquote(pattern))
    glob = glob if glob.startswith(("/", "*")) else f"*/{glob}"
    return glob, f"{glob.rstrip('/')}/*"
