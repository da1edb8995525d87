"""What the `team` commands do."""
