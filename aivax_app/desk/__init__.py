"""The support team's side of a conversation: the inbox, and taking a conversation over."""
