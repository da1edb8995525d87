"""The one way twiceshy changes a file that belongs to the user."""
