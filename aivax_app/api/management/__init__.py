"""The routes that take a private key, one module for each resource."""
