"""Findings become lessons, and lessons become the recall index."""
