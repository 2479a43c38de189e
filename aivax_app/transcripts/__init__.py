"""The conversation log: a record for people to read. It never feeds a model."""
