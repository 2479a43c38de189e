"""Knowledge: collections, documents, sources and search."""
