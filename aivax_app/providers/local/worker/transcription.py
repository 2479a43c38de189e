"""Serves Whisper as an OpenAI-compatible transcription endpoint. Run by `supervisor.py`."""

import asyncio
from typing import BinaryIO

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from aivax_app.providers.local.worker.parent import Parent, run
from aivax_app.providers.local.worker.route import serve_route


def serve(parent: Parent) -> None:
    # Imported here because they start threads, which must inherit the lowered priority.
    from faster_whisper import WhisperModel

    from aivax_app.providers.local.worker.whisper import resolve

    folder = resolve(parent.request["source"], parent)
    parent.progress("loading")
    model = WhisperModel(str(folder), device="cpu", compute_type="int8")

    def words(sound: BinaryIO, language: str) -> str:
        segments, _ = model.transcribe(
            sound,
            language=language if language in model.supported_languages else None,
            # Whisper invents words for silence, and repeats a mistake that it is shown again.
            vad_filter=True,
            condition_on_previous_text=False,
        )
        return "".join(segment.text for segment in segments)

    async def answer(request: Request) -> Response:
        async with request.form() as form:
            sound = form["file"]
            assert isinstance(sound, UploadFile)
            text = await asyncio.to_thread(words, sound.file, str(form.get("language", "")))
        return JSONResponse({"text": text})

    serve_route(parent, "/v1/audio/transcriptions", answer)


if __name__ == "__main__":
    run(serve)
