"""How the installation is doing: its queues of background work, and the hosted models that it uses."""
