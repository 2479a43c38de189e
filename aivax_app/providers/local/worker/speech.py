"""Serves one Piper voice as an OpenAI-compatible speech endpoint. Run by `supervisor.py`."""

import asyncio
import io
import wave
from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from aivax_app.providers.local.voice import VOICE_NAME
from aivax_app.providers.local.worker.cache import prepared, require_space
from aivax_app.providers.local.worker.hub import Repository
from aivax_app.providers.local.worker.parent import ModelError, Parent, run
from aivax_app.providers.local.worker.route import serve_route

VOICES = "rhasspy/piper-voices"


def serve(parent: Parent) -> None:
    # Imported here because it starts threads, which must inherit the lowered priority.
    from piper import PiperVoice

    name = parent.request["source"]
    folder = prepared(f"{VOICES}/{name}", parent, partial(_download, name, parent))
    parent.progress("loading")
    voice = PiperVoice.load(folder / f"{name}.onnx")

    def sound(text: str) -> bytes:
        written = io.BytesIO()
        with wave.open(written, "wb") as wav:
            wav.setparams((1, 2, voice.config.sample_rate, 0, "NONE", ""))
            voice.synthesize_wav(text, wav, set_wav_format=False)
        return written.getvalue()

    async def answer(request: Request) -> Response:
        text = (await request.json())["input"]
        return Response(await asyncio.to_thread(sound, text), media_type="audio/wav")

    serve_route(parent, "/v1/audio/speech", answer)


def _download(name: str, parent: Parent, downloads: Path, output: Path) -> None:
    parent.progress("downloading")
    repo = Repository(VOICES, downloads, "audioSynthesisVoice")
    parts = VOICE_NAME.fullmatch(name)
    model = parts and "{language}/{locale}/{name}/{quality}/{0}.onnx".format(name, **parts.groupdict())
    if not model or model not in repo.sizes:
        raise ModelError(f"{VOICES} has no voice {name}. Change the chat client's audioSynthesisVoice.")
    files = [model, f"{model}.json"]
    require_space(output, repo.missing_size(files))
    for path in repo.fetch_all(files, parent):
        path.rename(output / path.name)


if __name__ == "__main__":
    run(serve)
