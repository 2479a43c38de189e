"""The filter language, which chooses documents by their name, text, tags, dates and metadata."""
