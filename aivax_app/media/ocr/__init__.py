"""The text of scanned pages and photos: by the built-in OCR, or else by a vision model."""
