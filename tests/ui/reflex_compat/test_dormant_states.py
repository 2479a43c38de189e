import gc
import weakref

import pytest
import reflex as rx
from reflex.istate.manager.token import BaseStateToken

from aivax_app.ui.reflex_compat.dormant_states import DormantStates


@pytest.mark.asyncio
async def test_the_state_of_a_visitor_who_left_is_freed_without_a_garbage_collection():
    states, token = DormantStates(package="aivax_app.ui.console"), BaseStateToken(ident="gone", cls=rx.State)
    held = weakref.ref(await states.get_state(token))
    assert held() is not None
    gc.disable()
    try:
        states._purge_token(token)
        assert held() is None
    finally:
        gc.enable()
        await states.close()
