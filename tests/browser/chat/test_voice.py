from playwright.sync_api import expect

from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.voice import AudioEndpoints, described, tone
from tests.support.pages.browser import launch
from tests.support.pages.chat import open_chat


def voice_chat(server, provider):
    gateway = server.gateway(provider, transcription={"modelName": "whisper-1"})
    return server.session(server.client(gateway, inputModes=["Audio"], audioSynthesisSource="tts-1")).talk_url


def test_a_voice_note_is_recorded_and_its_answer_is_spoken(server, provider, new_page):
    audio, page = AudioEndpoints(provider), new_page()
    audio.sound = tone(30)
    chat = open_chat(page, voice_chat(server, provider))
    chat.press("Record a voice note")
    expect(chat.find(".aivax-timer")).to_be_visible()
    chat.press("Discard the recording")
    chat.say("Hello")
    expect(chat.answers).to_have_text(["Echo: Hello"])

    provider.say("It ships **today**.")
    chat.press("Record a voice note")
    expect(chat.find(".aivax-timer")).not_to_have_text("0:00")
    chat.press("Send the voice note")
    expect(chat.find(".aivax-speak").last).to_have_attribute("data-phase", "playing")
    assert [speech["input"] for speech in audio.speeches] == ["It ships today."]
    chat.press("Stop reading")
    expect(chat.find("[data-phase]")).to_have_count(0)

    page.reload()
    player = chat.questions.locator("audio")
    container, codec, seconds = described(server.http.get(player.get_attribute("src")).content)
    assert (container, codec, seconds > 0.5) == ("matroska,webm", "opus", True)
    player.evaluate("player => player.play()")
    assert len(audio.speeches) == 1


def test_a_blocked_microphone_and_failed_speech_leave_the_text_chat_working(server, provider, browser):
    audio, page = AudioEndpoints(provider), launch(browser.browser_type, microphone="deny").new_page()
    audio.failure = Reply({"error": {"message": "Incorrect API key."}}, 401)
    chat = open_chat(page, voice_chat(server, provider))
    chat.press("Record a voice note")
    expect(chat.problem).to_contain_text("The microphone is blocked")
    chat.say("One")
    chat.press("Read aloud")
    expect(chat.problem).to_have_text("This answer could not be read aloud.")

    page.route("**/assets/media-*.js", lambda route: route.abort())
    page.reload()
    chat.press("Read aloud")
    expect(chat.problem).to_contain_text("could not be loaded")
    chat.say("Two")
    expect(chat.answers).to_have_text(["Echo: One", "Echo: Two"])
