"""The ways in which a command weakens a safeguard."""
