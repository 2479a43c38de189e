import asyncio
from types import SimpleNamespace

import pytest

from aivax_app.gateway.context import setup
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.tools.tool import NO_ARGUMENTS, Contribution, ServerTool


@pytest.mark.parametrize(("can_approve", "offered"), [(False, ["find"]), (True, ["find", "cancel"])])
def test_a_tool_that_needs_approval_is_offered_only_where_someone_can_give_it(can_approve, offered):
    async def contribute():
        find = ServerTool("find", None, NO_ARGUMENTS, None)
        return Contribution(tools=[find, ServerTool("cancel", None, NO_ARGUMENTS, None, approval=str)])

    gateway = SimpleNamespace(id="g", parameters=GatewayParameters(base_address="@integrated"))
    inference = Inference(gateway, Caller("WebChatClient", "token"), [], can_approve=can_approve)
    gathered = asyncio.run(setup.gather(inference, SimpleNamespace(contribute=contribute)))
    assert list(gathered.tools([])) == offered
