"""Every string of the console's interface passes through `t`, keyed by its English text."""


def t(text: str, /, **values: object) -> str:
    """`text` with its `{placeholders}` filled. A value may be a Reflex var."""
    return text.format(**values) if values else text
