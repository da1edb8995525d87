"""The kinds of proposal that the engine itself has. A feature brings its own."""
