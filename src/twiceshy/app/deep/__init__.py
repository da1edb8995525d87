"""The sweep (`learn --deep`), and the other commands that ask the user's model."""
