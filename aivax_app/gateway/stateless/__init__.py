"""Completions for callers who send the whole history each time."""
