"""Tools that the server runs, and the places that they come from."""
