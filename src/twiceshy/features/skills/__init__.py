"""Agent Skills: finding, changing and making them, and learning from their runs."""
