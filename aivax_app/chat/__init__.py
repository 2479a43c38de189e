"""A chat client puts sessions in front of a gateway: who is talking, under which limits, with which look."""
