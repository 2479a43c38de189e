"""The database and its migrations, with secrets, files, live events, paging and rate limits."""
