"""Files that people send or import, and the text that is made of them."""
