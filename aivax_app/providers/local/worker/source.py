"""From the value of `AIVAX_LOCAL_MODEL` to a GGUF file on this machine."""

import json
import re
import shutil
from collections.abc import Collection
from functools import partial
from pathlib import Path, PurePosixPath

from aivax_app.providers.local.worker import llama
from aivax_app.providers.local.worker.cache import prepared, require_space
from aivax_app.providers.local.worker.hub import Repository
from aivax_app.providers.local.worker.parent import ModelError, Parent

_REPOSITORY = re.compile(r"(?P<repo>\w[\w.-]*/[\w.-]+)(?::(?P<file>.+))?", re.ASCII)
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
# Four bits is the usual balance of quality, memory and speed on a CPU, but plain Q4_0 invents facts.
_QUANTISATIONS = ("q4_k_m", "q5_k_m", "q4_k_s", "q5_k_s", "q6_k", "q8_0", "q4_k", "q4_0", "f16")
_SHARD_INDEX = "model.safetensors.index.json"
# Q8_0 takes 34 bytes for 32 weights that took at least 64.
_CONVERTED_SHARE = 0.55


def resolve(source: str, parent: Parent) -> Path:
    path = Path(source).expanduser()
    source = source.removeprefix("https://huggingface.co/").rstrip("/")
    match = _REPOSITORY.fullmatch(source)
    if path.is_file() or not match or (source.endswith(".gguf") and not match["file"]):
        return _checked(path.absolute())
    folder = prepared(source, parent, partial(_build, match["repo"], match["file"], parent))
    return _checked(min(folder.glob("*.gguf")))  # The first part, if there are several.


def choose_gguf(sizes: dict[str, int], wanted: str | None) -> list[str]:
    """The best GGUF model among a repository's files, in all its parts. Empty if there is none."""
    # Vision projectors and importance matrices share the format but are not models.
    files = sorted(name for name in sizes if name.endswith(".gguf") and not re.search("mmproj|imatrix", name))
    if wanted and wanted not in files:
        held = ", ".join(files[:30]) or "no GGUF files"
        raise ModelError(f"AIVAX_LOCAL_MODEL names the file {wanted}, but the repository has {held}.")
    if not files:
        return []

    def preference(name: str) -> tuple[int, int]:
        ranks = (rank for rank, label in enumerate(_QUANTISATIONS) if label in name.lower())
        return next(ranks, len(_QUANTISATIONS)), sizes[name]

    chosen = wanted or min(files, key=preference)
    return [name for name in files if _PART.sub("-part", name) == _PART.sub("-part", chosen)]


def _checked(path: Path) -> Path:
    if not path.is_file():
        raise ModelError(
            f"There is no file {path}. AIVAX_LOCAL_MODEL takes the path of a GGUF file, or a Hugging Face "
            "repository such as HuggingFaceTB/SmolLM2-360M-Instruct."
        )
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ModelError(f"{path} is not a GGUF file. Download it again, or change AIVAX_LOCAL_MODEL.")
    return path


def _build(repo_id: str, wanted: str | None, parent: Parent, downloads: Path, output: Path) -> None:
    parent.progress("downloading")
    repo = Repository(repo_id, downloads)
    if parts := choose_gguf(repo.sizes, wanted):
        require_space(output, repo.missing_size(parts))
        for name, path in zip(parts, repo.fetch_all(parts, parent), strict=True):
            path.rename(output / PurePosixPath(name).name)
    else:
        _convert(repo, parent, output)


def _convert(repo: Repository, parent: Parent, output: Path) -> None:
    _require_files(repo, ["config.json"])
    config = llama.read_config(repo.fetch("config.json"))
    shards = ["model.safetensors"]
    if _SHARD_INDEX in repo.sizes:
        shards = sorted(set(json.loads(repo.fetch(_SHARD_INDEX).read_bytes())["weight_map"].values()))
    _require_files(repo, [*llama.TOKENIZER_FILES, *shards])
    require_space(output, repo.missing_size(shards) + int(repo.size(shards) * _CONVERTED_SHARE))
    for name in (*llama.TOKENIZER_FILES, *llama.OPTIONAL_FILES):
        if name in repo.sizes:
            repo.fetch(name)
    converter = llama.Converter(repo.downloads, config)
    weights = repo.fetch_all(shards, parent)
    # Named after the model, so that a copy on another machine is still recognised.
    target = output / f"{PurePosixPath(repo.id).name}-Q8_0.gguf"
    try:
        converter.write(weights, target, partial(parent.progress, "converting"))
    except ValueError as error:
        raise ModelError(f"The weights of {repo.id} are damaged ({error}). Try again.") from error
    finally:
        # Also after a failure: these weights would only fail again, and they are large.
        shutil.rmtree(repo.downloads, ignore_errors=True)


def _require_files(repo: Repository, names: Collection[str]) -> None:
    if missing := [name for name in names if name not in repo.sizes]:
        llama.refuse(f"{repo.id} has no GGUF file and no {', '.join(missing)}")
