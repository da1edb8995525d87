"""Answers that the user types in chat, such as `twiceshy accept ID`."""
