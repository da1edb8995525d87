"""Agent Skills: reading, auditing and writing them."""
