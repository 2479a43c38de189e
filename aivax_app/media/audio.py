"""Measures and converts audio. The decoders read untrusted files, so they run in a child process."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from aivax_app.core.errors import InvalidInput
from aivax_app.media.isolation import run_isolated

if TYPE_CHECKING:
    from av import AudioFrame

Format = Literal["mp3", "wav", "ogg"]
"""`ogg` holds Opus, which messengers play as a voice note."""

MEDIA_TYPES: dict[Format, str] = {"mp3": "audio/mpeg", "wav": "audio/wav", "ogg": "audio/ogg"}
MAX_SECONDS = 600

_CODECS: dict[Format, str] = {"mp3": "libmp3lame", "wav": "pcm_s16le", "ogg": "libopus"}
_BITS_PER_SECOND = 48_000
# Only self-contained formats: a playlist or script would make FFmpeg open the files and URLs it names.
_SELF_CONTAINED = {
    "format_whitelist": "aac,aiff,amr,asf,avi,caf,flac,matroska,mov,mp3,mpeg,mpegts,ogg,wav",
    "protocol_whitelist": "none",
}


class BadAudio(InvalidInput):
    """The file is damaged, has no sound or is too long. The message says which."""

    code = "bad_audio"


async def duration(path: Path, *, max_seconds: float = MAX_SECONDS) -> float:
    """In seconds, by decoding: a browser's recording does not state its length."""
    return await run_isolated(_measure, path, max_seconds)


async def convert(
    sources: Sequence[Path],
    target: Path,
    to: Format,
    *,
    rate: Literal[16_000, 24_000, 48_000] = 24_000,
    max_seconds: float = MAX_SECONDS,
) -> float:
    """Writes the sound of `sources` to `target`, one after another and in mono. Returns its seconds."""
    return await run_isolated(_convert, list(sources), target, to, rate, max_seconds)


def _measure(path: Path, max_seconds: float) -> float:
    return sum(frame.samples / frame.rate for frame in _frames([path], 16_000, max_seconds))


def _convert(sources: list[Path], target: Path, to: Format, rate: int, max_seconds: float) -> float:
    import av

    samples = 0
    with target.open("wb") as file, av.open(file, "w", format=to) as output:
        stream = output.add_stream(_CODECS[to], rate=rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = _BITS_PER_SECOND
        for frame in _frames(sources, rate, max_seconds):
            frame.pts, frame.time_base = samples, Fraction(1, rate)
            samples += frame.samples
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return samples / rate


def _frames(sources: list[Path], rate: int, max_seconds: float) -> "Iterator[AudioFrame]":
    import av.error

    samples = 0
    try:
        for source in sources:
            for frame in _resampled(source, rate):
                samples += frame.samples
                if samples > max_seconds * rate:
                    raise BadAudio(f"The recording is longer than {max_seconds / 60:g} minutes.")
                yield frame
    except av.error.FFmpegError:
        raise BadAudio("The recording is damaged, or in a format that cannot be read.") from None
    if not samples:
        raise BadAudio("The recording is empty.")


def _resampled(source: Path, rate: int) -> "Iterator[AudioFrame]":
    import av.error

    with (
        source.open("rb") as file,
        av.open(file, "r", container_options=dict(_SELF_CONTAINED), metadata_errors="replace") as container,
    ):
        if not container.streams.audio:
            raise BadAudio("The file has no sound.")
        resampler = av.AudioResampler("s16", "mono", rate)
        for packet in container.demux(container.streams.audio[0]):
            # A truncated recording ends in half a packet. Skip it and keep the rest, as players do.
            with suppress(av.error.InvalidDataError):
                for frame in packet.decode():
                    yield from resampler.resample(frame)
        yield from resampler.resample(None)
