"""Files from a Hugging Face repository, with progress, and errors that an operator can act on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import RepoFile, constants, errors, hf_hub_download, list_repo_tree, model_info
from tqdm import tqdm

from aivax_app.providers.local.worker.parent import ModelError, Parent

LOOKUP_TIMEOUT_SECONDS = 30
_CHAT_SETTING = "AIVAX_LOCAL_MODEL"


class Repository:
    """Pinned to one commit, so that all its files match. huggingface_hub uses its own HTTP client."""

    def __init__(self, repo_id: str, downloads: Path, setting: str = _CHAT_SETTING) -> None:
        """`setting` is the one that errors tell the operator to check."""
        self._setting = setting
        self.id = repo_id
        self.downloads = downloads
        with self._explained():
            self._commit = model_info(repo_id, timeout=LOOKUP_TIMEOUT_SECONDS).sha
            # Listed by branch, since some mirrors cannot list a commit.
            entries = list_repo_tree(repo_id, recursive=True)
            self.sizes = {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}
        # The hub client never resumes the partial file of a process that was killed, nor deletes it.
        for leftover in downloads.rglob("*.incomplete"):
            leftover.unlink()

    def size(self, names: Sequence[str]) -> int:
        return sum(self.sizes[name] for name in names)

    def missing_size(self, names: Sequence[str]) -> int:
        return self.size([name for name in names if not (self.downloads / name).exists()])

    def fetch(self, name: str, on_bytes: Callable[[int], None] = lambda _: None) -> Path:
        """Download one file into `downloads`."""

        class Progress(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(disable=True)
                self._received = options.get("initial", 0)

            def update(self, n: float | None = 1) -> None:
                self._received += n or 0
                on_bytes(int(self._received))

            # With these two, Xet downloads use one bar instead of two that count the same bytes.
            def update_transfer(self, _: int) -> None: ...
            def set_transfer_postfix_str(self, *_: Any, **__: Any) -> None: ...

        with self._explained():
            path = hf_hub_download(
                self.id,
                name,
                revision=self._commit,
                local_dir=self.downloads,
                tqdm_class=Progress,  # pyright: ignore[reportArgumentType]
            )
        return Path(path)

    def fetch_all(self, names: Sequence[str], parent: Parent) -> list[Path]:
        """Download large files, reporting their progress as one."""
        total, paths = self.size(names), []
        for index, name in enumerate(names):
            before = self.size(names[:index])
            parent.progress("downloading", before, total)
            paths.append(
                self.fetch(name, lambda n, base=before: parent.progress("downloading", base + n, total))
            )
        parent.progress("downloading", total, total)
        return paths

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except errors.GatedRepoError as error:
            raise ModelError(
                f"{self.id} is gated. Accept its terms at {constants.ENDPOINT}/{self.id}, "
                "then set HF_TOKEN to an access token of that account."
            ) from error
        except errors.RepositoryNotFoundError as error:
            raise ModelError(
                f"There is no repository {self.id} at {constants.ENDPOINT}. "
                f"Check the spelling of {self._setting}; a private repository also needs HF_TOKEN."
            ) from error
        except errors.HfHubHTTPError as error:
            raise ModelError(
                f"{constants.ENDPOINT} answered HTTP {error.response.status_code} for {self.id}. "
                f"Check {self._setting}, HF_TOKEN and any proxy, or try again later."
            ) from error
        except (httpx2.TransportError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
            by_hand = f", or copy a GGUF file to this machine and set {_CHAT_SETTING} to its path"
            raise ModelError(
                f"Cannot download from {constants.ENDPOINT} ({str(error) or type(error).__name__}). Check "
                f"the network{by_hand if self._setting == _CHAT_SETTING else ''}."
            ) from error
