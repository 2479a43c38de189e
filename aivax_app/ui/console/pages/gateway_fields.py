"""The settings of a gateway, by tab."""

from aivax_app.ui.console.fields import (
    Area,
    Choice,
    Integer,
    Item,
    Json,
    Lines,
    Number,
    Preset,
    Secret,
    Text,
    When,
)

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
]

TOOLS: list[Item] = [
    Json(
        "parameters.tools",
        "Client-side tools",
        "A JSON array of OpenAI function tools. The model asks for them, and your application runs them.",
        placeholder='[{"type": "function", "function": {"name": "find_order"}}]',
        blank=[],
    ),
    Integer("parameters.maxToolRounds", "Tool rounds per answer", "1 to 100."),
]

SECTIONS: dict[str, list[Item]] = {
    "Model": MODEL,
    "Instructions": INSTRUCTIONS,
    "Sampling": SAMPLING,
    "Context": CONTEXT,
    "Tools": TOOLS,
}
