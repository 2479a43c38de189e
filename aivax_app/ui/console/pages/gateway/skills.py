"""Skills: the list, the editor, import and export."""

from typing import Any

import reflex as rx
from fastapi import Request

from aivax_app.accounts.staff import Role
from aivax_app.core import jsonl
from aivax_app.core.wire import parse
from aivax_app.gateway.skills import skills
from aivax_app.ui.console import file_routes, paths
from aivax_app.ui.console.components import parts, uploader
from aivax_app.ui.console.forms import drafts, fields, layouts
from aivax_app.ui.console.forms.editors import Editor
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, saves

_IMPORT = f"{paths.SKILLS}/files/import"
_EXPORT = f"{paths.SKILLS}/files/skills.jsonl"
_ITEMS = [
    fields.Text("slug", "Slug", "The name that the model asks for.", placeholder="refund-policy", blank=""),
    fields.Area("description", "Description", "When to use the skill. The model always sees this.", blank=""),
    fields.Area(
        "instructions",
        "Instructions",
        "The model reads these only when it needs them.",
        look="tall",
        blank="",
    ),
    fields.Lines(
        "options.allowedToolsNames",
        "Tools",
        "One name a line. A gateway that hides its tools shows these once the skill is read.",
    ),
]
SECTIONS = {"Skill": _ITEMS}


class Skills(Editor, ConsoleState):
    @loads(Role.OPERATOR)
    async def load_list(self) -> None:
        self.rows = [
            {"id": skill.id, "slug": skill.slug, "description": skill.description[:200]}
            for skill in await skills.list_all()
        ]

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        await self._fill()

    @saves(Role.OPERATOR)
    async def save(self, submission: dict[str, Any]) -> Any:
        if self._is_new():
            skill = await skills.create(
                parse(skills.NewSkill, drafts.from_draft(_ITEMS, submission["values"]))
            )
            return self._leave(f"{paths.SKILLS}/{skill.id}", t("Skill created"))
        changes = parse(skills.SkillChanges, drafts.changes(_ITEMS, submission["values"], submission["base"]))
        seen = submission["base"].get("revision")
        await self._save(SECTIONS, skills.update(self._record_id(), changes, seen=seen))
        return None

    @acts(Role.OPERATOR)
    async def delete(self) -> Any:
        await skills.delete(self._record_id())
        return self._leave(paths.SKILLS, t("Skill deleted"))

    async def _read(self) -> tuple[str, drafts.Document]:
        if self._is_new():
            return "", drafts.to_draft(_ITEMS, {})
        skill = await skills.get(self._record_id())
        return skill.slug, drafts.to_draft(_ITEMS, skills.definition(skill).to_wire())


async def _import(content: bytes, _: Request) -> tuple[str, list[str]]:
    result = await skills.import_file(content)
    summary = t(
        "{created} added, {updated} replaced, {skipped} skipped.",
        created=result.created,
        updated=result.updated,
        skipped=len(result.errors),
    )
    return summary, [t("Line {line}: {message}", **dict(error)) for error in result.errors]


file_routes.upload(_IMPORT, Role.OPERATOR, skills.MAX_IMPORT_BYTES, _import)
file_routes.download(_EXPORT, Role.OPERATOR, jsonl.MEDIA_TYPE, skills.export_file)


def _list_page() -> rx.Component:
    export = parts.button(t("Export"), rx.download(url=_EXPORT, filename="skills.jsonl"))
    return parts.stack(
        parts.heading(
            t("Skills"),
            rx.cond(Skills.rows, export),
            parts.new_button(t("New skill"), f"{paths.SKILLS}/{paths.NEW}"),
            about=t("A skill is a set of instructions that the model reads when it needs them."),
        ),
        parts.listing(
            Skills.rows,
            lambda row: parts.entry(
                "sparkles", row["slug"], row["description"], to=f"{paths.SKILLS}/{row['id']}"
            ),
            parts.empty("sparkles", t("No skills yet"), t("Write or import one, then add it to a gateway.")),
        ),
        uploader.drop_zone(
            t("Drop a JSONL file to import, or choose one"),
            t("One skill a line. A skill with the same slug is replaced."),
            action=_IMPORT,
            accept=".jsonl,.ndjson,.json,.txt",
            max_bytes=skills.MAX_IMPORT_BYTES,
            on_done=Skills.load_list,
        ),
    )


def _edit_page() -> rx.Component:
    delete = parts.delete_button(
        t("Delete this skill?"), t("The gateways that use it lose it."), Skills.delete, Skills.title
    )
    buttons = rx.fragment(parts.link_button(t("History"), f"{Skills.address}/history"), delete)
    return parts.stack(
        parts.record_heading(Skills.title, t("New skill"), (t("Skills"), paths.SKILLS), buttons),
        layouts.editor(SECTIONS, Skills.save, conflicts=Skills.conflicts),
    )


PAGES = [
    Page(paths.SKILLS, "Skills", _list_page, Skills.load_list, icon="sparkles"),
    Page(f"{paths.SKILLS}/[record]", "Skill", _edit_page, Skills.load),
]
