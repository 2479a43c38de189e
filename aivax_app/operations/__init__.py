"""What an operator runs from the command line: checks, backups and the move to PostgreSQL."""
