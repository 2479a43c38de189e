"""The team: its members, their roles, and invitations."""

from typing import Any

import reflex as rx

from aivax_app.accounts import links, mailed_links, second_factor, second_factor_setup, staff, team
from aivax_app.accounts.sso import claims, identities
from aivax_app.accounts.staff import Role
from aivax_app.core.settings import settings
from aivax_app.core.wire import parse
from aivax_app.store.columns import now
from aivax_app.ui.console import paths
from aivax_app.ui.console.auth import link_wordings
from aivax_app.ui.console.components import dates, parts
from aivax_app.ui.console.forms import collisions, drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, saves

ROLE_NAMES = {"support": "Support", "operator": "Operator", "admin": "Admin"}

_ROLE = fields.Choice("role", "Role", half=True, options=ROLE_NAMES)
_INVITATION = [
    fields.Text(
        "email", "Email", placeholder="name@example.com", half=True, blank="", attributes={"type": "email"}
    ),
    _ROLE,
]


class Team(ConsoleState):
    members: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    invitations: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    chosen: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    # What applies to the chosen member's way of signing in.
    access: rx.Field[dict[str, bool]] = rx.field(default_factory=dict)
    # The invitation or reset link that was just created, and the email address that it is for.
    link: rx.Field[str] = rx.field("")
    link_for: rx.Field[str] = rx.field("")
    is_mailed: rx.Field[bool] = rx.field(False)

    @loads(Role.ADMIN)
    async def load_list(self) -> None:
        self.link = ""
        self.form = drafts.to_draft(_INVITATION, {"role": Role.SUPPORT.value})
        await self._list()

    @saves(Role.ADMIN)
    async def invite(self, submission: dict[str, Any]) -> None:
        new = parse(links.Invitation, drafts.from_draft(_INVITATION, submission["values"]))
        await self._offer(
            paths.JOIN, await links.invite(new), new.email, link_wordings.invitation(self._me().name)
        )
        await self._list()

    @acts(Role.ADMIN)
    async def withdraw(self, link_id: str) -> None:
        await links.withdraw(link_id)
        self.link = ""
        self._say(t("Invitation withdrawn"))
        await self._list()

    @loads(Role.ADMIN)
    async def load(self) -> None:
        self.link = ""
        await self._fill()

    @saves(Role.ADMIN)
    async def change_role(self, submission: dict[str, Any]) -> None:
        await self._fill()
        typed = await collisions.merged([_ROLE], submission, self.form)
        await team.change_role(self._record_id(), parse(team.RoleChange, typed).role)
        await self._fill()
        self._say(t("Saved"))

    @acts(Role.ADMIN)
    async def make_reset_link(self) -> None:
        email = (await staff.get(self._record_id())).email
        await self._offer(paths.RESET, await links.reset(email), email, link_wordings.reset())

    @acts(Role.ADMIN)
    async def remove_second_factor(self) -> None:
        await second_factor_setup.remove(self._record_id())
        await self._fill()
        self._say(t("Two-step sign-in is off"))

    @acts(Role.ADMIN)
    async def unlink(self) -> None:
        await identities.unlink(self._record_id())
        await self._fill()
        self._say(t("Unlinked"))

    @acts(Role.ADMIN)
    async def remove(self) -> Any:
        await team.remove(self._record_id())
        return self._leave(paths.TEAM, t("Member removed"))

    async def _offer(self, page: str, token: str, email: str, wording: mailed_links.Wording) -> None:
        self.link = f"{settings().console_url or self._public_url()}{page}?token={token}"
        self.link_for, self.is_mailed = email, await mailed_links.send(email, self.link, wording)

    async def _list(self) -> None:
        self.members = [self._row(member) for member in await staff.members()]
        self.invitations = [_invitation_row(link) for link in await links.invitations()]

    async def _fill(self) -> None:
        member = (await staff.get(self._record_id())).member
        self.chosen, self.form = self._row(member), {"role": member.role.value}
        self.access = {
            "passwords": settings().passwords,
            "second_factor": await second_factor.of(member.id) is not None,
            "linked": await identities.is_linked(member.id),
            "role_from_provider": claims.decide_roles(),
        }

    def _row(self, member: staff.Member) -> dict[str, str]:
        return {
            "id": member.id,
            "name": member.name,
            "email": member.email,
            "role": t(ROLE_NAMES[member.role]),
            "you": "yes" if member.email == self.email else "",
        }


def _invitation_row(link: links.Link) -> dict[str, str]:
    expiry = t("Expired") if link.expires_at <= now() else t("Expires {day}", day=dates.day(link.expires_at))
    return {"id": link.id, "email": link.email, "about": f"{t(ROLE_NAMES[link.role or ''])} · {expiry}"}


def _roles_explained() -> rx.Component:
    roles = {
        t("Support"): t("Reads and annotates conversations, and takes them over."),
        t("Operator"): t("Also edits gateways, chat clients, skills and knowledge."),
        t("Admin"): t("Also manages the team, keys, custom JavaScript and people's data."),
    }
    return rx.el.div(*(parts.muted(rx.el.strong(name), " · ", may) for name, may in roles.items()))


def _new_link(advice: str) -> rx.Component:
    mailed = t("This link is being mailed to {email}. You can also send it yourself.", email=Team.link_for)
    shown = rx.el.p(rx.cond(Team.is_mailed, mailed, advice))
    return rx.cond(Team.link, parts.callout(shown, parts.copyable(Team.link), tone="good"))


def _member(row: Any) -> rx.Component:
    return parts.entry(
        "user",
        row["name"],
        row["email"],
        rx.cond(row["you"], parts.badge(t("You"), "good")),
        parts.badge(row["role"]),
        to=f"{paths.TEAM}/{row['id']}",
    )


def _invitation(row: Any) -> rx.Component:
    withdraw = parts.confirm(
        t("Withdraw"),
        t("Withdraw this invitation?"),
        t("Its link stops working."),
        Team.withdraw(row["id"]),
        subject=row["email"],
    )
    return parts.entry("mail", row["email"], row["about"], withdraw)


def _list_page() -> rx.Component:
    title = rx.el.h2(t("Invite a colleague"))
    return parts.stack(
        parts.heading(t("Team"), about=t("The people who can sign in to this console.")),
        layouts.request_form(
            _INVITATION, t("Create invitation link"), Team.invite, title, below=[_roles_explained()]
        ),
        _new_link(
            t(
                "Send this link to {email}. It works once, for 7 days, and will not be shown again.",
                email=Team.link_for,
            )
        ),
        rx.el.h2(t("Members")),
        parts.listing(Team.members, _member, rx.fragment()),
        rx.cond(Team.invitations, rx.el.h2(t("Open invitations"))),
        parts.listing(Team.invitations, _invitation, rx.fragment()),
    )


def _reset_card() -> rx.Component:
    return parts.card(
        rx.el.h2(t("Forgotten password")),
        parts.muted(t("A reset link lets them choose a new one. Using it signs them out elsewhere.")),
        parts.actions(parts.button(t("Create reset link"), Team.make_reset_link)),
        _new_link(t("Send this link to {email}. It works once, for 24 hours.", email=Team.link_for)),
    )


def _second_factor_card() -> rx.Component:
    question, consequence = t("Turn off two-step sign-in?"), t("Their password alone will sign them in.")
    return parts.card(
        rx.el.h2(t("Two-step sign-in is on")),
        parts.muted(t("Turn it off if they have lost both their app and their recovery codes.")),
        parts.actions(
            parts.confirm(
                t("Turn off"), question, consequence, Team.remove_second_factor, subject=Team.chosen["email"]
            )
        ),
    )


def _provider_card() -> rx.Component:
    consequence = t("They are signed out. The next account to sign in with their address is linked instead.")
    return parts.card(
        rx.el.h2(t("Single sign-on")),
        parts.muted(t("They are linked to one account at the provider. Unlink it if that was replaced.")),
        parts.actions(
            parts.confirm(
                t("Unlink"), t("Unlink this member?"), consequence, Team.unlink, subject=Team.chosen["email"]
            )
        ),
    )


def _member_page() -> rx.Component:
    overruled = t("The provider sets this role again at each single sign-on.")
    consequence = t("They are signed out at once, and the links that they made stop working.")
    remove = parts.confirm(
        t("Remove"), t("Remove this member?"), consequence, Team.remove, subject=Team.chosen["email"]
    )
    return parts.stack(
        parts.heading(Team.chosen["name"], remove, about=Team.chosen["email"], back=(t("Team"), paths.TEAM)),
        rx.cond(Team.access["linked"] & Team.access["role_from_provider"], parts.callout(overruled)),
        layouts.settings_form([_ROLE], Team.change_role, below=[_roles_explained()], label=t("Change role")),
        rx.cond(Team.access["passwords"], _reset_card()),
        rx.cond(Team.access["second_factor"], _second_factor_card()),
        rx.cond(Team.access["linked"], _provider_card()),
    )


PAGES = [
    Page(paths.TEAM, "Team", _list_page, Team.load_list, icon="users"),
    Page(f"{paths.TEAM}/[record]", "Member", _member_page, Team.load),
]
