"""Running sessions, the lessons that pass between them, and background jobs."""
