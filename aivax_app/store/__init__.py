"""Where everything is kept: the database, its migrations, secrets and live events."""
