"""The pages and the editors' sections that the quick jump offers a role.

Each has three ranks of words to be found by: its `title`, its `synonyms`, and the `contents` of its form.
"""

from collections.abc import Iterator
from typing import Any

from aivax_app.accounts.staff import Role
from aivax_app.ui.console import navigation, paths
from aivax_app.ui.console.forms import fields
from aivax_app.ui.console.jump import synonyms
from aivax_app.ui.console.language import catalogue, t
from aivax_app.ui.console.pages import PAGES
from aivax_app.ui.console.pages.chat import client_sections, clients
from aivax_app.ui.console.pages.gateway import gateway_sections, gateways

Place = dict[str, Any]

_PAGES = {page.route: page for page in PAGES}
_EDITORS = {
    f"{paths.GATEWAYS}/[record]": (gateway_sections.GROUPS, gateways.SECTIONS),
    f"{paths.CLIENTS}/[record]": (client_sections.GROUPS, clients.SECTIONS),
}
# Records that are made on the page that edits them.
_NEW = {
    paths.GATEWAYS: "New gateway",
    paths.CLIENTS: "New chat client",
    paths.SKILLS: "New skill",
    paths.SAVED_REPLIES: "New saved reply",
    paths.WEBHOOKS: "New webhook",
}


def may_open(role: Role, route: str) -> bool:
    return role.includes(_PAGES[route].role)


def in_both_languages(*texts: str) -> str:
    return " ".join(f"{text} {catalogue().get(text, '')}" for text in texts)


def pages(role: Role) -> list[Place]:
    """Those of the navigation first, in its order."""
    groups = {page.route: title for title, members in navigation.grouped(PAGES).items() for page in members}
    routes = groups | {route: groups.get(route, "") for route in _PAGES if "[" not in route}
    existing = [
        _place(_PAGES[route].title, route, synonyms.OF_PAGES.get(route, ""), _inside(route, role), group)
        for route, group in routes.items()
        if may_open(role, route)
    ]
    new = [
        _place(title, f"{route}/{paths.NEW}", synonyms.OF_NEW)
        for route, title in _NEW.items()
        if may_open(role, f"{route}/[record]")
    ]
    return existing + new


def sections(route: str, role: Role) -> list[Place]:
    """What lies within each record of the page at `route`. Their `to` follows the record's address."""
    below = [
        _place(_PAGES[inner].title, inner.removeprefix(route), words)
        for inner, words in synonyms.OF_PAGES.items()
        if inner.startswith(f"{route}/") and may_open(role, inner)
    ]
    return [*_cards(route), *below]


def _cards(route: str) -> Iterator[Place]:
    tabs, items = _EDITORS.get(route, ({}, {}))
    for tab, groups in tabs.items():
        for group in groups:
            labels = in_both_languages(*(setting.label for setting in fields.settings_in(items[group.title])))
            words = f"{in_both_languages(tab)} {synonyms.OF_CARDS.get(group.title, '')}"
            yield _place(group.title, f"#{group.anchor}", words, labels)


def _inside(route: str, role: Role) -> str:
    """A list is found by its records' sections too, so that "Telegram" leads somewhere before any exists."""
    inner = (one["synonyms"] for one in sections(f"{route}/[record]", role))
    return " ".join([synonyms.OF_FORMS.get(route, ""), *inner])


def _place(title: str, to: str, words: str, contents: str = "", detail: str = "") -> Place:
    return {
        "title": t(title),
        "detail": t(detail) if detail else "",
        "to": to,
        "synonyms": f"{in_both_languages(title, detail)} {words}",
        "contents": contents,
    }
