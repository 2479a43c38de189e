"""One run of an import: stores its documents, reports on it, and removes what the source no longer has."""

import asyncio
from collections.abc import Sequence
from typing import Any

from aivax_app.core.errors import InvalidInput
from aivax_app.core.wire import parse
from aivax_app.jobs.leases import Lease
from aivax_app.knowledge import claims, documents
from aivax_app.knowledge.documents import NewDocument
from aivax_app.knowledge.imports import addresses, imports
from aivax_app.knowledge.imports.import_content import Content
from aivax_app.knowledge.imports.imports import Ended, ImportJob
from aivax_app.store.database import writes

MAX_PROBLEMS = 100


class Progress:
    def __init__(self, lease: Lease[ImportJob], job: ImportJob) -> None:
        self.job = job
        self.has_stored = False
        # Set when we cannot tell which documents the source still has. Only `gone` pages are removed then.
        self.why_keep_all: str | None = None
        self._lease = lease
        self._problem_count = 0
        self._failing: set[str] = set()
        self._gone: set[str] = set()

    def keep(self, page: str) -> None:
        """The page cannot be read now. Its old documents are kept, as the only copy."""
        self._failing.add(addresses.loosely(page))

    def drop(self, page: str) -> None:
        """The page is known to be gone, or no longer wanted."""
        self._gone.add(page)

    def forget_dropped(self) -> None:
        self._gone.clear()

    def note(self, *problems: str, first: bool = False) -> None:
        self._problem_count += len(problems)
        before = self.job.problems
        self.job.problems = ([*problems, *before] if first else [*before, *problems])[:MAX_PROBLEMS]

    def count_failed(self, page: str) -> None:
        self.job.failed += 1
        self.job.failed_pages = [*self.job.failed_pages, page][: imports.MAX_CHANGES]

    async def checked(self, content: Content, prefix: str = "") -> list[NewDocument]:
        found, faults = await asyncio.to_thread(_validated, content)
        self.note(*(prefix + problem for problem in [*content.problems, *faults]))
        return found

    async def store(self, found: Sequence[NewDocument], page: str | None = None) -> list[str]:
        """Returns their ids. A file's progress is counted in documents, and an address's in pages."""
        ids: list[str] = []
        for batch in documents.batches(found):
            await self.save()
            ids += await imports.store(self.job, batch, page)
            self.has_stored = True
            self.job.done += 0 if page else len(batch)
        return ids

    async def remove_withdrawn(self) -> None:
        job = self.job
        unseen = await claims.of_source(job.collection_id, job.source, except_import=job.run)
        withdrawn = await asyncio.to_thread(self._withdrawn, unseen)
        if self.why_keep_all and len(withdrawn) < len(unseen):
            what = "Only pages that are gone were removed" if withdrawn else "No document was removed"
            self.note(f"{what}, because {self.why_keep_all}.", first=True)
        await imports.withdraw(job, withdrawn)

    def _withdrawn(self, unseen: dict[str, str | None]) -> list[str]:
        doomed = {
            page
            for page in set(unseen.values())
            if (page in self._gone or not self.why_keep_all)
            and addresses.loosely(page or "") not in self._failing
        }
        return [one for one, page in unseen.items() if page in doomed]

    async def save(self) -> None:
        if not await writes(self._lease.save)(**self._columns()):
            raise Ended

    async def finish(self, error: str | None) -> bool:
        """False if the import was replaced, removed or taken over."""
        if (more := self._problem_count - MAX_PROBLEMS) > 0:
            self.job.problems = [*self.job.problems, f"And {more:,} more."]
        return await writes(self._lease.release)(**self._columns(), **imports.ending(self.job, error))

    def _columns(self) -> dict[str, Any]:
        kept = {"total", "done", "problems", "failed", "failed_pages", "shrunk_at"}
        return self.job.model_dump(include=kept)


def _validated(content: Content) -> tuple[list[NewDocument], list[str]]:
    found, faults = [], []
    for fields in content.documents:
        try:
            found.append(parse(NewDocument, fields))
        except InvalidInput as error:
            faults.append(f"{fields['name']}: {error.message}")
    return found, faults
