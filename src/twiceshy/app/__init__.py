"""What the doors call."""
