"""The sweep (`learn --deep`): the user's model reads what the user typed, across sessions."""
