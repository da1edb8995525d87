"""The command line. It parses, calls and shows; it decides nothing."""
