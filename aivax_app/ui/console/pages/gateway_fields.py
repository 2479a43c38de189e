"""The settings of a gateway, by tab."""

from typing import Any

import reflex as rx

from aivax_app.ui.console.fields import (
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
    When,
)
from aivax_app.ui.console.pages import knowledge_fields, tool_fields, voice_fields

INTEGRATED = "@integrated"
ADDRESS = "parameters.baseAddress"

_PROVIDERS = {
    INTEGRATED: "Built-in model (no key needed)",
    "https://api.openai.com/v1": "OpenAI",
    "https://api.anthropic.com/v1": "Anthropic",
    "https://generativelanguage.googleapis.com/v1beta/openai": "Google Gemini",
    "https://openrouter.ai/api/v1": "OpenRouter",
    "https://api.groq.com/openai/v1": "Groq",
    "https://api.mistral.ai/v1": "Mistral",
    "https://api.deepseek.com/v1": "DeepSeek",
    "http://localhost:11434/v1": "Ollama",
    "http://localhost:1234/v1": "LM Studio",
    "": "Another OpenAI-compatible provider",
}
_DEFAULT = "Provider's default"

MODEL: list[Item] = [
    Text("name", "Name", placeholder="Shop assistant", blank=""),
    # One provider's key must not follow the gateway to another.
    Preset(ADDRESS, "Provider", options=_PROVIDERS, clears=["parameters.modelName", "parameters.apiKey"]),
    When(
        ADDRESS,
        INTEGRATED,
        negate=True,
        items=[
            Text(
                ADDRESS,
                "Base address",
                "The part before /chat/completions.",
                placeholder="https://llm.example.com/v1",
                blank="",
            ),
            Text("parameters.modelName", "Model", "As the provider spells it.", half=True),
            Secret("parameters.apiKey", "API key", "Stored encrypted and never shown again.", half=True),
            tool_fields.for_operators("If you change the base address, enter the API key again."),
        ],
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
    other_gateways: rx.Var[Any], skills: rx.Var[Any], *, collections: rx.Var[Any]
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
        "Model": [*MODEL, fallback],
        "Instructions": INSTRUCTIONS,
        "Knowledge": knowledge_fields.knowledge(collections),
        "Functions": tool_fields.FUNCTIONS,
        "MCP": tool_fields.MCP,
        "Built-in tools": tool_fields.BUILT_IN,
        "Skills": tool_fields.skills(skills),
        "Voice": voice_fields.GATEWAY,
        "Attachments": [MODEL_INPUTS, vision],
        "Sampling": SAMPLING,
        "Context": CONTEXT,
        "Advanced": tool_fields.ADVANCED,
    }
