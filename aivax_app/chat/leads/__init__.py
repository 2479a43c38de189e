"""Contact details that a visitor leaves, with the consent that they gave."""
