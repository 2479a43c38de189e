"""The conflict check for a form whose record has no revisions. It compares values instead."""

import asyncio
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

from aivax_app.accounts import revisions
from aivax_app.ui.console.forms import differences, drafts, fields
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import Interruption


async def merged(
    items: Sequence[fields.Item],
    submission: dict[str, Any],
    stored: drafts.Document,
    names: Mapping[str, str] | None = None,
) -> drafts.Document:
    """Applies the member's edits to `stored`, which is a draft of the record as it is now.

    Raises if someone else has changed the same fields. `names` maps the ids in a choice to labels.
    """
    values, base, result = submission["values"], submission["base"], deepcopy(stored)
    typed = drafts.from_draft(items, values)
    contested: list[fields.Text] = []
    for setting in drafts.settings_in(items):
        mine, began, theirs = (drafts.value_at(one, setting.path) for one in (values, base, stored))
        if base and mine == began:
            continue
        if base and theirs not in (began, mine):
            contested.append(setting)
        drafts.put(result, setting.path, mine)
    if contested:
        wording, saved = differences.Wording({"": items}, names or {}), drafts.from_draft(items, stored)
        rows = await asyncio.to_thread(lambda: [_row(one, wording, saved, typed) for one in contested])
        raise Interruption("Not saved: someone else has changed the same settings.", conflicts=rows)
    return result


def _row(
    setting: fields.Text, wording: differences.Wording, saved: drafts.Document, typed: drafts.Document
) -> dict[str, Any]:
    is_secret = any(fields.secret_paths([setting]))
    before, after = (None if is_secret else drafts.value_at(one, setting.path) for one in (saved, typed))
    change = revisions.Change(field=setting.path, before=before, after=after, secret_changed=is_secret)
    who = t("Changed since you opened it. Theirs is struck out, and yours underlined.")
    return wording.conflict(change, who) | {"label": t(setting.label)}
