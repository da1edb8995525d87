"""Telling from a command alone whether it follows a lesson, or does what the lesson warns of."""
