"""From failed calls, and the calls after them, to claims."""
