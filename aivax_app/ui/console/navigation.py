"""The list of pages in the sidebar, grouped by what people come to do."""

from typing import TYPE_CHECKING

import reflex as rx

from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import has_role

if TYPE_CHECKING:
    from aivax_app.ui.console.shell import Page

_MENU = "console-menu"
_SETTINGS = "Settings"
# Daily work comes first and needs no title. A page that is not listed here goes at the end of Settings.
_GROUPS = {
    "": (paths.HOME, paths.INBOX, paths.CONVERSATIONS, paths.PEOPLE, paths.LEADS, paths.SAVED_REPLIES),
    "Insights": (paths.TOPICS, paths.GAPS, paths.SATISFACTION),
    "Assistant": (
        *(paths.GATEWAYS, paths.KNOWLEDGE, paths.SKILLS),
        *(paths.CLIENTS, paths.PLAYGROUND, paths.TEST_SUITES),
    ),
    _SETTINGS: (
        *(paths.TEAM, paths.KEYS, paths.MAIL, paths.NOTIFICATIONS, paths.BUDGET, paths.WEBHOOKS),
        *(paths.PRIVACY, paths.AUDIT, paths.JOBS),
    ),
}
# Pages that are reached from a listed one, though their address is not below its address.
_PARENTS = {
    paths.OUTCOMES: paths.CONVERSATIONS,
    paths.TOPIC_NAMING: paths.TOPICS,
    paths.EMBEDDINGS: paths.KNOWLEDGE,
    paths.RERANKER: paths.KNOWLEDGE,
}


def grouped(pages: "list[Page]") -> "dict[str, list[Page]]":
    """By each group's English title. The member's own account is in none."""
    listed = {page.route: page for page in pages if page.icon and page.route != paths.ACCOUNT}
    groups = {title: [listed.pop(route) for route in routes] for title, routes in _GROUPS.items()}
    groups[_SETTINGS] += listed.values()
    return groups


def menu(pages: "list[Page]", current: "Page", beside_account: rx.Component) -> rx.Component:
    account = next(page for page in pages if page.route == paths.ACCOUNT)
    return rx.el.nav(
        *(_group(title, members, current) for title, members in grouped(pages).items()),
        rx.el.div(_link(account, current), beside_account, class_name="own"),
        aria_label=t("Console"),
        id=_MENU,
        custom_attrs={"popover": "auto"},
    )


def menu_button() -> rx.Component:
    """Opens the navigation on a phone, where it is a drawer so that any number of pages fit."""
    return rx.el.button(
        parts.icon("menu"),
        type="button",
        class_name="button ghost icon menu",
        aria_label=t("Menu"),
        custom_attrs={"popoverTarget": _MENU},
    )


def _group(title: str, members: "list[Page]", current: "Page") -> rx.Component:
    """The stylesheet hides a group in which the member's role leaves no link."""
    links = [_link(page, current) for page in members]
    if not title:
        return rx.el.div(*links, class_name="links")
    return rx.el.div(
        rx.el.p(t(title), aria_hidden="true"),
        *links,
        role="group",
        aria_label=t(title),
        class_name="links paired" if title == _SETTINGS else "links",
    )


def _link(page: "Page", current: "Page") -> rx.Component:
    route = _PARENTS.get(current.route, current.route)
    is_here = route == page.route or (page.route != paths.HOME and route.startswith(f"{page.route}/"))
    badge = [page.badge()] if page.badge else []
    return rx.cond(
        has_role(page.role),
        parts.link(
            parts.icon(page.icon),
            t(page.title),
            *badge,
            to=page.route,
            title=t(page.title),
            custom_attrs={"aria-current": "page"} if is_here else {},
        ),
    )
