"""The settings of a gateway, by section."""

from typing import Any

import reflex as rx

from aivax_app.core import defaults
from aivax_app.core.settings import settings
from aivax_app.providers.profiles import AUTO, PROFILES
from aivax_app.ui.console.forms.fields import (
    Area,
    Choice,
    Choices,
    Integer,
    Item,
    Lines,
    Number,
    Preset,
    Rows,
    Secret,
    Text,
    Toggle,
    When,
)
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.gateway import guardrail_fields, knowledge_fields, tool_fields, voice_fields
from aivax_app.ui.console.pages.gateway.tools import action_fields

INTEGRATED = "@integrated"
ADDRESS = "parameters.baseAddress"
MODEL_NAME = "parameters.modelName"
PRICES = "parameters.prices"
_KEY = "parameters.apiKey"
_RULES = "parameters.provider"
_API = "parameters.providerApi"
_HEADERS = "parameters.providerHeaders"
ACCOUNT = [ADDRESS, _KEY, _RULES, _HEADERS]
"""The fields that decide which provider and account a request goes to."""

_DEFAULT = "Provider's default"


def presets() -> list[dict[str, str]]:
    """The usual providers. The form selects one when the address matches its value or its `pattern`."""
    host = settings().host_name
    addresses = {
        t("Built-in model (no key needed)"): INTEGRATED,
        "OpenAI": defaults.OPENAI_ADDRESS,
        "Azure OpenAI": "https://<resource>.openai.azure.com/openai/v1",
        "Anthropic": "https://api.anthropic.com/v1",
        "Google Gemini": "https://generativelanguage.googleapis.com/v1beta/openai",
        "OpenRouter": "https://openrouter.ai/api/v1",
        "Groq": "https://api.groq.com/openai/v1",
        "Mistral": "https://api.mistral.ai/v1",
        "DeepSeek": "https://api.deepseek.com/v1",
        "Ollama": f"http://{host}:11434/v1",
        "LM Studio": f"http://{host}:1234/v1",
        t("Another OpenAI-compatible provider"): "",
    }
    patterns = {"Azure OpenAI": r"\.azure\.com/", "Ollama": ":11434/", "LM Studio": ":1234/"}
    return [
        {"value": address, "label": label, "pattern": patterns.get(label, "")}
        for label, address in addresses.items()
    ]


def _model(providers: Any) -> list[Item]:
    hosted: list[Item] = [
        Text(
            ADDRESS,
            "Base address",
            "The part before /chat/completions.",
            placeholder="https://llm.example.com/v1",
            blank="",
        ),
        Secret(_KEY, "API key", "Stored encrypted and never shown again.", half=True),
        Text(MODEL_NAME, "Model", "As the provider spells it.", half=True),
    ]
    return [
        Text("name", "Name", placeholder="Shop assistant", blank=""),
        # One provider's secrets, rules and prices must not follow the gateway to another.
        Preset(
            ADDRESS,
            "Provider",
            options=providers,
            clears=[MODEL_NAME, _KEY, *(f"{PRICES}.{name}" for name in _PRICES)],
            resets={_RULES: AUTO, _API: AUTO, _HEADERS: []},
        ),
        When(ADDRESS, INTEGRATED, hosted, negate=True),
    ]


_PRICES = {"input": "Input price", "cachedInput": "Cached input price", "output": "Output price"}

_HOSTED_CONNECTION: list[Item] = [
    Choice(
        _RULES,
        "Provider's rules",
        "Name one to apply its rules at any address, such as a proxy's.",
        half=True,
        blank=AUTO,
        options={AUTO: "By the address", **{name: name for name in PROFILES}, "Generic": "None"},
    ),
    Choice(
        _API,
        "Kind of API",
        "Automatic picks Responses for OpenAI.",
        half=True,
        blank=AUTO,
        options={AUTO: "Automatic", "ChatCompletions": "Chat Completions", "Responses": "Responses"},
    ),
    tool_fields.headers(_HEADERS, "Extra headers"),
    *(
        Number(
            f"{PRICES}.{name}", label, "US dollars for a million tokens.", placeholder="The published price"
        )
        for name, label in _PRICES.items()
    ),
]

CONNECTION: list[Item] = [
    When(ADDRESS, INTEGRATED, _HOSTED_CONNECTION, negate=True),
    Number(
        "parameters.providerSilenceTimeout",
        "Silence timeout, in seconds",
        "With no output for this long, the fallback answers. "
        "Left empty, it is 90 in a chat, unless the model reasons or is local.",
        placeholder="Automatic",
    ),
    Toggle(
        "parameters.providerStreamsAlways",
        "Stream from the provider even when an API caller does not",
        "Off saves CPU, but the words of an answer that is cut short are then not logged or counted.",
    ),
]

INSTRUCTIONS: list[Item] = [
    Area(
        "parameters.systemInstruction",
        "Instructions",
        "Who the assistant is, what it knows and how it answers. Visitors never see this text.",
        look="tall",
    ),
    Rows(
        "parameters.systemInstructionsSources",
        "Remote instructions",
        "Text fetched from your server and added after the instructions, such as today's offers.",
        add="Add a source",
        remove="Remove source",
        items=[
            Text("url", "Source address", placeholder="https://example.com/offers.txt", blank=""),
            Text("name", "Source name", "Optional. It marks this text in the logs.", half=True),
            tool_fields.cache_duration("How long the text is reused. 0 fetches it for each answer."),
        ],
    ),
    Area(
        "parameters.userPromptTemplate",
        "Prompt template",
        "Wraps each user message for the model. Put {prompt} where the message goes.",
        placeholder="A customer writes: {prompt}",
    ),
    Area(
        "parameters.assistantPrefill",
        "Start of each answer",
        "A prefill: the model goes on from these words. OpenAI, Gemini and recent Claude models take none.",
    ),
    Toggle(
        "parameters.includePrefillingInMessages",
        "Show that start in the answer",
        "Otherwise the answer has only what the model adds.",
    ),
]

MODEL_INPUTS = Choices(
    "parameters.modelInputs",
    "What the model takes directly",
    "Everything else reaches it as text, and so does whatever the provider refuses.",
    options={
        "Image": ("Images", "Otherwise the vision gateway describes them."),
        "Audio": ("Audio", "Otherwise it is transcribed."),
        "Video": ("Video", "Otherwise its sound is transcribed."),
        "File": ("PDF files", "Otherwise their text is extracted, as that of other documents always is."),
    },
)


def _engine(name: str, label: str, hint: str, own: dict[str, str]) -> Choice:
    options = {"": "As chosen above", "Auto": "Always as text"} | own
    by_a_model = {"InferenceLow": "By a model, in low detail", "InferenceHigh": "By a model, in high detail"}
    path = f"parameters.multimodalResolverParameters.{name}"
    return Choice(path, label, hint, half=True, options=options | by_a_model)


_OCR = {"Ocr": "Only their text, by OCR"}

ENGINES: list[Item] = [
    _engine("imageEngine", "How images are read", "The model is the vision gateway's, or this one.", _OCR),
    _engine(
        "fileEngine", "How PDF files are read", "A model must take PDF files directly to read them.", _OCR
    ),
    _engine(
        "audioEngine",
        "How audio is read",
        "A model must take audio directly to read it.",
        {"Stt": "Transcribed"},
    ),
    _engine("videoEngine", "How video is read", "A model must take video directly to read it.", {}),
]

SAMPLING: list[Item] = [
    Number(
        "parameters.temperature", "Temperature", "0 to 2. Lower is more predictable.", placeholder=_DEFAULT
    ),
    Number("parameters.topP", "Top P", "0 to 1. Lower keeps to likelier words.", placeholder=_DEFAULT),
    Number(
        "parameters.presencePenalty",
        "Presence penalty",
        "-2 to 2. Higher favours new topics.",
        placeholder=_DEFAULT,
    ),
    Number(
        "parameters.frequencyPenalty",
        "Frequency penalty",
        "-2 to 2. Higher repeats less.",
        placeholder=_DEFAULT,
    ),
    Integer("parameters.maxCompletionTokens", "Longest answer", "In tokens.", placeholder=_DEFAULT),
    Choice(
        "parameters.reasoningEffort",
        "Reasoning effort",
        "For models that reason.",
        half=True,
        options={
            "": _DEFAULT,
            "none": "None",
            "minimal": "Minimal",
            "low": "Low",
            "medium": "Medium",
            "high": "High",
        },
    ),
    Choice(
        "parameters.verbosity",
        "Verbosity",
        "For models that support it.",
        half=True,
        options={"": _DEFAULT, "low": "Low", "medium": "Medium", "high": "High"},
    ),
    Lines("parameters.stop", "Stop sequences", "One a line. The answer ends where one appears."),
]

CONTEXT: list[Item] = [
    Integer(
        "parameters.contextMaximumSize",
        "Context size",
        "In tokens. The built-in model knows its own.",
        placeholder="The model's own",
    ),
    Choice(
        "parameters.contextOverflowAction",
        "When a conversation outgrows it",
        half=True,
        options={
            "Truncate": "Drop the oldest messages",
            "TruncateHard": "Drop them, and fail if still too long",
            "Throw": "Fail",
        },
    ),
    Integer(
        "parameters.toolContextCount",
        "Tool results to keep",
        "The model reads this many of the latest, and a short note for older ones. 0 keeps all.",
        placeholder="All",
    ),
]


def sections(
    other_gateways: rx.Var[Any], skills: rx.Var[Any], *, collections: rx.Var[Any], providers: Any = None
) -> dict[str, list[Item]]:
    """The arguments are state vars that list the options."""
    fallback = Choice(
        "parameters.fallbackGatewayId",
        "Fallback gateway",
        "Its model answers when this one is still overloaded or down after retries.",
        options=other_gateways,
    )
    vision = Choice(
        "parameters.visionGatewayId",
        "Vision gateway",
        "Its model describes images that this one cannot see. With none, the assistant says that it cannot.",
        options=other_gateways,
    )
    return {
        "Model": [*_model({} if providers is None else providers), fallback],
        "Connection": CONNECTION,
        "Instructions": INSTRUCTIONS,
        "Knowledge": knowledge_fields.knowledge(collections),
        "Searching": knowledge_fields.SEARCH,
        "Actions": [action_fields.ACTIONS],
        "Functions": tool_fields.FUNCTIONS,
        "MCP": tool_fields.MCP,
        "Built-in tools": tool_fields.BUILT_IN,
        "Skills": tool_fields.skills(skills),
        "Guardrails": guardrail_fields.GUARDRAILS,
        "Logging": guardrail_fields.LOGGING,
        "Voice": voice_fields.GATEWAY,
        "Attachments": [MODEL_INPUTS, vision, *ENGINES],
        "Sampling": SAMPLING,
        "Context": CONTEXT,
        "Advanced": tool_fields.ADVANCED,
    }
