"""Coding agents learn from their mistakes."""
