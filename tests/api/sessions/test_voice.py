"""Voice messages through Send Prompt, and spoken replies through the chat's own route."""

import base64
import re
from uuid import uuid4

import pytest

from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.voice import AudioEndpoints, described, recording, tone
from tests.support.servers.server import CLIENTS, GATEWAYS, data

MODEL = "gpt-4o-mini-tts"
KEY = "the-providers-key"


def answered(session, provider, text):
    """The id of an answer with this text."""
    provider.say(text)
    session.ask("Tell me.")
    return data(session.server.http.get(session.path))["messages"][-1]["id"]


def listen(session, message_id):
    key = re.search(r"vky_[\w-]+", session.talk_url)[0]
    return session.server.http.post(f"/chat/{key}/messages/{message_id}/speech")


def voice_message(sound, kind="ogg"):
    part = {"type": "input_audio", "input_audio": {"data": base64.b64encode(sound).decode(), "format": kind}}
    return {"role": "user", "content": [part]}


def refused_field(response):
    assert response.status_code == 400, response.text
    return response.json()["details"][0]["field"]


@pytest.mark.timeout(300)
def test_a_sentence_spoken_by_the_built_in_voice_reaches_the_model_as_words(server, provider):
    client = server.client(server.gateway(provider), audioSynthesisSource="@integrated", inputModes=["Audio"])
    speaker, visitor = server.session(client), server.session(client)
    sound = listen(speaker, answered(speaker, provider, "Good morning, where is my **yellow bicycle**?"))
    assert sound.status_code == 200, server.output

    visitor.ask(voice_message(recording("ogg", sound.content)))
    assert "yellow bicycle" in provider.messages[-1]["content"].lower()


def test_a_provider_transcribes_in_the_clients_language_and_its_failure_spares_the_chat(
    server, provider, backend
):
    own, other = AudioEndpoints(provider, "Onde está?"), AudioEndpoints(backend, "Cadê?")
    gateway = server.gateway(provider, apiKey=KEY, transcription={"modelName": "whisper-1"})
    session = server.session(server.client(gateway, inputModes=["Audio"], languageCode="pt-BR"))
    session.ask(voice_message(recording("webm"), "webm"))
    assert "Onde está?" in provider.messages[-1]["content"]
    [sent] = own.transcriptions
    assert (sent["model"], sent["language"], sent["authorization"]) == ("whisper-1", "pt", f"Bearer {KEY}")

    elsewhere = {"modelName": "large", "baseAddress": f"{other.base_url}/audio/transcriptions"}
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": {"transcription": elsewhere}}))
    session.ask(voice_message(recording("m4a"), "m4a"))
    assert "Cadê?" in provider.messages[-1]["content"]
    assert KEY not in other.transcriptions[0]["authorization"]

    other.failure = Reply({"error": {"message": "Down for repairs."}}, 500)
    session.ask(voice_message(tone(0.7), "wav"))
    assert "which you cannot open" in provider.messages[-1]["content"]
    assert "repairs" not in str(provider.messages)


def test_an_answer_is_spoken_once_and_only_to_its_own_session(server, provider, meanwhile):
    endpoints, gateway = AudioEndpoints(provider), server.gateway(provider, apiKey=KEY)
    client = server.client(
        gateway, audioSynthesisSource=MODEL, audioSynthesisVoice="coral", audioSynthesisInstruction="Calm."
    )
    session, silent = server.session(client), server.session(server.client(gateway))
    answer = answered(session, provider, "It **ships** today [1].\n```\nmake\n```")
    question = data(server.http.get(session.path))["messages"][0]["id"]

    assert listen(silent, answered(silent, provider, "Hello.")).status_code == 403
    assert listen(server.session(client), answer).status_code == 404
    assert [listen(session, other).status_code for other in (question, uuid4())] == [404, 404]
    assert listen(session, answered(session, provider, "```\nmake\n```")).status_code == 400

    together = [meanwhile(listen, session, answer) for _ in range(3)]
    for heard in (*(future.result() for future in together), listen(session, answer)):
        assert heard.headers["content-type"] == "audio/mpeg"
        assert described(heard.content) == ("mp3", "mp3", pytest.approx(0.5, abs=0.1))
    sent = {"model": MODEL, "input": "It ships today.", "voice": "coral", "instructions": "Calm."}
    assert endpoints.speeches == [sent | {"authorization": f"Bearer {KEY}"}]

    long = "This sentence is one of many. " * 150
    heard = listen(session, answered(session, provider, long))
    assert " ".join(speech["input"] for speech in endpoints.speeches[1:]) == long.strip()
    assert described(heard.content)[2] == pytest.approx(0.5 * len(endpoints.speeches[1:]), abs=0.1)


def test_a_summary_is_made_once_even_if_speaking_fails_at_first(server, provider, backend):
    endpoints = AudioEndpoints(backend)
    gateway = server.gateway(provider, speech={"baseAddress": endpoints.base_url, "apiKey": KEY})
    assert KEY not in server.api.get(f"{GATEWAYS}/{gateway}").text
    client = server.client(
        gateway, audioSynthesisSource=MODEL, summarizeTextBeforeAudioSynthesis=True, languageCode="pt-BR"
    )
    session = server.session(client)
    answer = answered(session, provider, "There is much to say. " * 30)

    provider.say("Em **resumo**, sim.")
    for failure in (Reply({"error": {"message": f"{KEY} is wrong."}}, 401), Reply("<html>Sign in</html>")):
        endpoints.failure = failure
        assert listen(session, answer).status_code == 502
    assert "******** is wrong" in server.output
    assert "pt-BR" in provider.messages[0]["content"]

    endpoints.failure = None
    assert listen(session, answer).status_code == 200
    assert (endpoints.speeches[-1]["input"], len(provider.calls)) == ("Em resumo, sim.", 2)
    assert listen(session, answered(session, provider, "Short.")).status_code == 200
    assert endpoints.speeches[-1]["input"] == "Short."


def test_a_summary_counts_towards_the_daily_tokens(server, provider):
    AudioEndpoints(provider)
    speaking = {"audioSynthesisSource": MODEL, "summarizeTextBeforeAudioSynthesis": True}
    session = server.session(server.client(server.gateway(provider), {"tokensPerDay": 30}, **speaking))
    assert listen(session, answered(session, provider, "There is more to say. " * 30)).status_code == 200
    assert "tokensPerDay" in session.send("More").json()["error"]


@pytest.mark.parametrize(
    ("source", "more", "field"),
    [
        ("@integrated", {"audioSynthesisInstruction": "Calm."}, "Instruction"),
        ("tts-1", {"audioSynthesisInstruction": "Calm."}, "Instruction"),
        ("@integrated", {"audioSynthesisVoice": "alloy"}, "Voice"),
        ("@integrated", {"languageCode": "ja"}, "Voice"),
        (MODEL, {}, "Source"),
    ],
)
def test_a_setting_that_the_engine_cannot_honour_is_refused(server, source, more, field):
    body = {"name": "Site", "aiGatewayId": server.gateway(None)}
    made = server.api.post(CLIENTS, json=body | {"clientParameters": {"audioSynthesisSource": source} | more})
    assert refused_field(made) == f"clientParameters.audioSynthesis{field}"


@pytest.mark.parametrize(
    ("parameters", "field"),
    [
        ({"transcription": {"modelName": "whisper-1"}}, "transcription.baseAddress"),
        ({"transcription": {"baseAddress": "http://127.0.0.1/v1"}}, "transcription.modelName"),
        ({"speech": {"apiKey": KEY}}, "speech.baseAddress"),
    ],
)
def test_half_an_endpoint_is_refused(server, parameters, field):
    made = server.api.post(GATEWAYS, json={"name": "Shop", "parameters": parameters})
    assert refused_field(made) == f"parameters.{field}"


@pytest.mark.parametrize(
    ("model", "voice", "wanted", "longest"),
    [
        ("canopylabs/orpheus-v1-english", "autumn", "wav", 200),
        ("hexgrad/kokoro-82m", "af_heart", "mp3", 4096),
    ],
)
def test_an_offered_speech_model_gets_what_its_provider_requires(
    server, provider, model, voice, wanted, longest
):
    heard = []

    def speak(request):
        body = request.json
        heard.append(body["input"])
        if (body["voice"], body.get("response_format")) != (voice, wanted) or len(body["input"]) > longest:
            return Reply({"error": {"message": "A wrong voice, format or length."}}, 400)
        return recording(wanted)

    provider.on("/v1/audio/speech", speak)
    session = server.session(server.client(server.gateway(provider), audioSynthesisSource=model))
    text = " ".join(f"Water fern number {number} twice a week." for number in range(12))
    assert listen(session, answered(session, provider, text)).status_code == 200
    assert " ".join(heard) == text


def test_an_offered_speech_model_is_refused_on_another_known_provider(server):
    ollama = server.gateway(None, baseAddress="http://127.0.0.1:11434/v1", modelName="llama3.2")
    body = {
        "name": "Site",
        "aiGatewayId": ollama,
        "clientParameters": {"audioSynthesisSource": "hexgrad/kokoro-82m"},
    }
    assert refused_field(server.api.post(CLIENTS, json=body)) == "clientParameters.audioSynthesisSource"


@pytest.mark.parametrize(
    ("model", "field"), [("gpt-transcribe", "languages[]"), ("whisper-large-v3", "language")]
)
def test_the_language_goes_in_the_field_that_the_model_takes(server, provider, model, field):
    audio = AudioEndpoints(provider)
    gateway = server.gateway(provider, transcription={"modelName": model})
    session = server.session(server.client(gateway, inputModes=["Audio"], languageCode="pt-BR"))
    session.ask(voice_message(recording("ogg")))
    [form] = audio.transcriptions
    assert {name: value for name, value in form.items() if name.startswith("language")} == {field: "pt"}
