"""Code that runs only in a model's child process. The server must never import it."""
