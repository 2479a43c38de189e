"""Sound as browsers and messengers make it, and the words of an answer that are spoken."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aivax_app.media import audio
from aivax_app.media.speech_text import passages, speakable
from tests.support.far_ends.voice import CODECS, described, recording, tone


def saved(folder, content, name="upload"):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.asyncio
@pytest.mark.parametrize(("to", "codec"), [("mp3", "mp3"), ("wav", "pcm_s16le"), ("ogg", "opus")])
async def test_every_kind_of_recording_joins_into_one(tmp_path, to, codec):
    sources = [saved(tmp_path, recording(kind), f"in {kind}") for kind in (*CODECS, "mp4")]
    await audio.convert(sources, tmp_path / "out", to)
    assert described((tmp_path / "out").read_bytes()) == (to, codec, pytest.approx(3, abs=0.15))


@pytest.mark.asyncio
async def test_a_recording_that_was_cut_off_keeps_its_beginning(tmp_path):
    whole = recording("webm", tone(10))
    assert await audio.duration(saved(tmp_path, whole[: len(whole) // 2])) == pytest.approx(5, abs=1)


@pytest.mark.asyncio
@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "cannot be read"),
        (b"ffconcat version 1.0\nfile beside.wav\n", "cannot be read"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nbeside.wav\n#EXT-X-ENDLIST\n", "cannot be read"),
        (tone(0), "empty"),
        (tone(121), "longer than 2 minutes"),
    ],
    ids=["nothing", "script", "playlist", "no samples", "too long"],
)
async def test_what_is_no_recording_says_why(tmp_path, content, reason):
    saved(tmp_path, tone(), "beside.wav")
    with pytest.raises(audio.BadAudio, match=reason):
        await audio.duration(saved(tmp_path, content), max_seconds=120)


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("# Returns\nYou have **30 days** [1][2]. 😀", "Returns.\nYou have 30 days."),
        ("- See [the form](https://example.com/a)\n- Use `SAVE10`", "See the form.\nUse SAVE10."),
        ("Run this:\n```sh\nmake all\n```\n![A fern](fern.png)\n\n---", "Run this:"),
        ("Track it (https://example.com/t?a=1), or call.", "Track it, or call."),
        ("| Size | Price |\n|-|-|\n| M | R$ 5 &amp; up |", "Size, Price.\nM, R$ 5 & up."),
        ("```\nonly code", ""),
    ],
)
def test_only_the_words_of_an_answer_are_spoken(markdown, words):
    assert speakable(markdown) == words


@given(st.text("ab .!。\n", max_size=200), st.integers(1, 40))
def test_passages_are_short_and_lose_nothing(text, length):
    found = passages(text, length)
    assert all(0 < len(passage) <= length for passage in found)
    assert "".join("".join(found).split()) == "".join(text.split())
