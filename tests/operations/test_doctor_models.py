"""The doctor's checks of hosted models, against strict stand-ins."""

from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.operations.test_doctor import examined
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.voice import AudioEndpoints
from tests.support.servers.server import GATEWAYS, data
from tests.support.vendors import VENDORS, Azure, Generic, OpenAI
from tests.support.vendors.vendor import Answer, Refusal

TOOL = "look_up_test_word"


def in_days(count):
    return (datetime.now(UTC).date() + timedelta(days=count)).isoformat()


def obedient(heard):
    role, text = heard.said[-1]
    if role == "tool":
        return Answer(" and ".join(heard.texts("tool")))
    if TOOL in text and "Never mind" not in text:
        return Answer(calls=[(TOOL, {"box": box}) for box in ("first", "second") if box in text])
    return Answer("Red." if heard.media else "Hello there.")


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield lambda vendor: stack.enter_context(closing(vendor))


def test_every_profile_passes_the_checks_and_no_real_tool_runs(new_server, opened, backend):
    server, vendors = new_server(), [opened(kind()) for kind in VENDORS]
    function = {"name": "find_order", "callbackUrl": backend.on("/orders", "Shipped")}
    own = {
        "protocolFunctions": [function],
        "workerUrl": backend.on("/worker", ""),
        "maxCompletionTokens": 900,
    }
    for number, vendor in enumerate(vendors):
        for _ in range(12):
            vendor.then(obedient)
        inputs = ["Image"] if "image_url" in vendor.parts else []
        server.gateway(None, f"Shop {number}", **vendor.parameters, **own, modelInputs=inputs)

    status, report = examined(server, "--providers")
    assert status == 0, report
    for number, vendor in enumerate(vendors):
        checks = [
            "plain answer",
            "tool round",
            "parallel calls",
            "cancelled call",
            "another provider's history",
        ]
        for check in checks + ["image"] * ("image_url" in vendor.parts):
            assert f"ok Gateway Shop {number}, {check}:" in report
        assert {heard.limit for heard in vendor.heard} == {900}
        assert [tool["name"] for tool in vendor.heard[1].tools] == ["find_order", TOOL]
    assert "warning Gateway" not in report
    assert "(429) and context overflow are not provoked" in report
    assert backend.requests == []


def test_what_a_model_cannot_do_is_named(new_server, opened, provider):
    server = new_server()
    toolless, blind, spare = opened(Generic()), opened(Generic()), opened(Generic())
    for _ in range(12):
        toolless.then(lambda heard: Refusal("It does not support tools") if heard.tools else Answer("Hi"))
        blind.then(lambda heard: Refusal("It takes no images") if heard.media else Answer("Hi"))
    server.gateway(
        None, "Toolless", **toolless.parameters, sentinelOptions={"enabledFunctions": ["DateTime"]}
    )
    server.gateway(None, "Blind", **blind.parameters, modelInputs=["Image"])
    provider.otherwise = Reply({"error": {"message": "Down"}}, 503, {"retry-after": 600})
    server.gateway(provider, "Down", fallbackGatewayId=server.gateway(None, "Spare", **spare.parameters))

    status, report = examined(server, "--providers")
    assert status == 1
    for line in (
        "FAILED Gateway Toolless, tool round: The provider refuses this model's requests",
        "warning Gateway Blind, tool round: It did not call the test tool.",
        "FAILED Gateway Blind, image: The provider refused the test image.",
        "FAILED Gateway Down, plain answer:",
    ):
        assert line in report
    assert server.command("doctor", "--providers", "--no-models").returncode == 2


def test_a_model_of_any_kind_that_ends_or_is_gone_fails(new_server, opened):
    openai = opened(OpenAI())
    for name, days in {"listener": 60, "speaker": -1, "embedder": 5, "lasting": 61}.items():
        openai.models[name] = {"shutdown_date": in_days(days)}
    server = new_server(
        AIVAX_EMBEDDING_URL=openai.base_url, AIVAX_EMBEDDING_KEY=openai.key, AIVAX_EMBEDDING_MODEL="embedder"
    )
    shop = openai.parameters | {"modelName": "lasting", "transcription": {"modelName": "listener"}}
    server.client(server.gateway(None, **shop), audioSynthesisSource="speaker")
    server.gateway(None, "Old", **openai.parameters | {"modelName": "retired"})

    status, report = examined(server)
    assert status == 1
    assert [line.removeprefix("FAILED Models ") for line in report.split("\n") if " Models " in line] == [
        f"The transcription model listener of the gateway Shop ends on {in_days(60)}. Choose another.",
        "The chat model retired of the gateway Old is no longer served. Choose another.",
        "The speech model speaker of the chat client Site is no longer served. Choose another.",
        f"The embedding model embedder ends on {in_days(5)}. Choose another.",
    ]


def test_a_model_that_a_list_spells_otherwise_or_leaves_out_is_not_gone(new_server, opened, provider):
    def paged(request):
        if request.query.get("after_id") == "first/page":
            return {"data": [{"id": "later", "shutdown_date": in_days(3)}], "has_more": False}
        rows = [{"id": "models/prefixed"}, {"id": "tagged:latest"}, {"id": "dated", "aliases": ["newest"]}, 7]
        return {"data": rows, "has_more": True, "last_id": "first/page"}

    server, azure, broken = new_server(), opened(Azure()), opened(Generic())
    provider.on("/v1/models", paged)
    audio = AudioEndpoints(provider)
    for name in ("prefixed", "tagged", "newest", "later", "an-alias"):
        server.gateway(provider, modelName=name)
    server.gateway(provider, modelName="dated", transcription={"modelName": "another-alias"})
    broken.on("/v1/models", Reply("Oops", 500))
    server.gateway(None, **azure.parameters)
    server.gateway(None, **broken.parameters)

    failures = [line for line in examined(server)[1].split("\n") if "FAILED" in line]
    assert failures == [
        f"FAILED Models The chat model later of the gateway Shop ends on {in_days(3)}. Choose another."
    ]
    assert [call["model"] for call in provider.calls if "tools" not in call] == ["an-alias"]
    assert [form["model"] for form in audio.transcriptions] == ["another-alias"]


@pytest.mark.parametrize(("model", "rules"), [("", "OpenAI"), ("gpt-oss-20b", "Auto")])
def test_the_first_start_takes_an_address_for_a_proxy_of_openai(new_server, provider, model, rules):
    server = new_server(OPENAI_BASE_URL=provider.base_url, OPENAI_MODEL=model)
    [row] = data(server.api.get(GATEWAYS))
    stored = data(server.api.get(f"{GATEWAYS}/{row['id']}"))["parameters"]
    assert (stored["modelName"], stored["provider"]) == (model or "gpt-6-luna", rules)
