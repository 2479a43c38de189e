"""A strict stand-in for each provider profile. None has been compared with a live account.

    with closing(Mistral()) as mistral:
        gateway = server.gateway(None, **mistral.parameters)

Each rule names its source. One marked "unconfirmed" was not found in the provider's own material.
"""

from tests.support.vendors.compatible import Anthropic, DeepSeek, Generic, Groq, Mistral, Ollama, OpenRouter
from tests.support.vendors.gemini import Gemini
from tests.support.vendors.openai_platform import Azure, OpenAI, OpenAIChat

VENDORS = [OpenAI, OpenAIChat, Azure, Anthropic, Gemini, Mistral, DeepSeek, Groq, OpenRouter, Ollama, Generic]
