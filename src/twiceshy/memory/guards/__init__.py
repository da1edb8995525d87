"""Compiling a lesson into checks that the hook can make."""
