"""Getting files, pages and sites into a collection."""
