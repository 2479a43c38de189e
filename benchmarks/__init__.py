"""Measurements of the running product. `docs/performance.md` has the figures and the commands."""
