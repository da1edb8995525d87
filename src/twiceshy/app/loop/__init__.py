"""What the `loop` commands call."""
