"""People, and how long their conversations are kept."""
