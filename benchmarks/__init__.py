"""Measurements of the running product. `docs/internals/performance.md` has the figures and the commands."""
