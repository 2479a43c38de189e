"""Runs that staff start to try a gateway. They touch no session and no log."""
