"""The State shared by the lists of topics and of gaps, which one job brings up to date."""

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.insights import refresh
from aivax_app.insights.scope import Scope
from aivax_app.ui.console.components import refresh_notice, sample_notice, scope_filter
from aivax_app.ui.console.state import ConsoleState, acts, loads

_PAGE_SIZE = 50


class GroupedList(ConsoleState, mixin=True):
    """Use it as `class GapList(GroupedList, ConsoleState)`."""

    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    has_samples: rx.Field[bool] = rx.field(False)
    choices: rx.Field[dict[str, list[list[str]]]] = rx.field(default_factory=dict)
    notice: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    _loaded_path: str = ""

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        self._loaded_path = self._path()
        self.choices = await scope_filter.choices()
        self.has_samples = await sample_notice.applies()
        await refresh.catch_up()
        await self._read(_PAGE_SIZE)

    @acts(Role.SUPPORT)
    async def refresh(self) -> None:
        """Ranking is costly, so it is repeated only when the job's status has changed."""
        if self._path() == self._loaded_path and await refresh_notice.current() != self.notice:
            await self._read(max(len(self.rows), _PAGE_SIZE))

    @acts(Role.SUPPORT)
    async def show_more(self) -> None:
        await self._read(len(self.rows) + _PAGE_SIZE)

    @acts(Role.SUPPORT)
    async def group_now(self) -> None:
        await refresh.request()
        await self._read(max(len(self.rows), _PAGE_SIZE))

    async def _read(self, limit: int) -> None:
        # Read the status first: if the job ends in between, the next refresh ranks again.
        notice = await refresh_notice.current()
        await self._rank(scope_filter.scope_of(self.router.url.query_parameters), limit)
        self._put(notice=notice)

    async def _rank(self, scope: Scope, limit: int) -> None:
        """Sets `rows` and `has_more`."""
        raise NotImplementedError
