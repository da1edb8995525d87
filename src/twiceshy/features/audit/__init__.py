"""Grading a skill's ability to improve itself, from its files, running none of them."""
