"""The routes of one session, opened by its access key."""
