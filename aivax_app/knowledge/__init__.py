"""The operator's documents: importing, indexing and searching them."""
