"""What one host keeps in its own memory, for the other hosts. Nothing here writes to a host."""
