"""A session's request for a person. What staff then do is in `desk`."""
