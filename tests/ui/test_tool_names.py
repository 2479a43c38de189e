import pytest

from aivax_app.chat.sessions.feed import ToolUse
from aivax_app.ui.chat.bubbles import tool_step


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("find_order", "Find order"),
        ("findOrder", "Find order"),
        ("FIND_ORDER", "Find order"),
        ("crm__getPDFInvoice", "Crm get PDF invoice"),
        ("$$$", "$$$"),
    ],
)
def test_a_tool_has_a_readable_name(name, shown):
    assert tool_step(ToolUse(name, done=True, failed=False), {})["name"] == shown
