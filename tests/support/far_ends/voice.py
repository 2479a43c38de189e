"""OpenAI's two audio endpoints on loopback, and recordings to send them."""

import email
import email.policy
import io
import math
import struct
import wave

import av

from tests.support.far_ends.loopback import Reply

CODECS = {"webm": "libopus", "ogg": "libopus", "m4a": "aac", "mp3": "libmp3lame", "wav": "pcm_s16le"}


def tone(seconds=0.5, rate=8000):
    """A WAV file."""
    second = b"".join(struct.pack("<h", int(8000 * math.sin(n * 880 * math.pi / rate))) for n in range(rate))
    written = io.BytesIO()
    with wave.open(written, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        wav.writeframes((second * math.ceil(seconds))[: int(seconds * rate) * 2])
    return written.getvalue()


def recording(kind, sound=None):
    """`sound`, or half a second of tone, as one of `CODECS` or as "mp4", a video."""
    written = io.BytesIO()
    container = {"m4a": "ipod"}.get(kind, kind)
    with av.open(io.BytesIO(sound or tone())) as source, av.open(written, "w", format=container) as output:
        picture = output.add_stream("mpeg4", rate=1, width=32, height=32) if kind == "mp4" else None
        stream = output.add_stream(CODECS.get(kind, "aac"), rate=48000, layout="stereo")
        if picture:
            output.mux([*picture.encode(av.VideoFrame(32, 32, "yuv420p")), *picture.encode(None)])
        for frame in [*source.decode(audio=0), None]:
            output.mux(stream.encode(frame))
    return written.getvalue()


def described(sound):
    """(container, codec, seconds)."""
    with av.open(io.BytesIO(sound)) as source:
        seconds = sum(frame.samples / frame.rate for frame in source.decode(audio=0))
        return source.format.name, source.streams.audio[0].codec.canonical_name, seconds


class AudioEndpoints:
    """Adds the endpoints to a `Provider` or any `Loopback`.

    A gateway on that provider needs only `transcription={"modelName": "whisper-1"}`, and a client only
    `audioSynthesisSource="gpt-4o-mini-tts"`. Set `failure` to a Reply to make both fail.
    """

    def __init__(self, loopback, transcript="Where is my order?"):
        self.base_url = f"{loopback.url}/v1"
        self.transcript = transcript
        self.sound = tone()
        self.failure = None
        self.transcriptions = []
        """The form fields of each request, with `file` as bytes and the `authorization` header."""
        self.speeches = []
        """The JSON of each request, with the `authorization` header."""
        loopback.on("/v1/audio/transcriptions", self._transcribe)
        loopback.on("/v1/audio/speech", self._speak)

    def _transcribe(self, request):
        head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
        form = {"authorization": request.headers["authorization"]}
        for part in email.message_from_bytes(head + request.body, policy=email.policy.HTTP).iter_parts():
            name, value = part.get_param("name", header="content-disposition"), part.get_payload(decode=True)
            form[name] = value if name == "file" else value.decode()
        self.transcriptions.append(form)
        if not form.get("file") or len(form.get("language", "en")) != 2:
            return Reply({"error": {"message": "No file, or a language that is not ISO 639-1."}}, 400)
        return self.failure or {"text": self.transcript}

    def _speak(self, request):
        self.speeches.append(request.json | {"authorization": request.headers["authorization"]})
        if not request.json.get("voice") or not 0 < len(request.json["input"]) <= 4096:
            return Reply({"error": {"message": "No voice, or an input of the wrong length."}}, 400)
        return self.failure or Reply(self.sound, headers={"content-type": "audio/wav"})
