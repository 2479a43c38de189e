"""Getting files, pages and sitemaps into a collection."""
