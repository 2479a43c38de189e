"""The road to Markdown that HTML, Word and PowerPoint files share."""
