"""Who runs the installation: its staff and the keys of their backends."""
