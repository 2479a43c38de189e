"""Merged cells, headers and the layout of sheets, for tables in any format."""
