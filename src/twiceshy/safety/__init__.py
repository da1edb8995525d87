"""What may be written down, and what may be said to an agent."""
