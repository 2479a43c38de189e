"""From a messenger's delivery to an answered message."""
