"""Mixed load, faults to inflict meanwhile, and a checker of what was left behind."""
