"""Known errors: the mistakes that have a plain cause, and the failures that teach nothing."""
