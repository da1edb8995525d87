"""Notes: lessons that a model words, and the one check that each must pass."""
