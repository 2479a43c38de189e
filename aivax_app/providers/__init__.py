"""The models that answer: any OpenAI-compatible service, or the built-in ones."""
