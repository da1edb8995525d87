"""What the doors show. Nothing here changes a lesson."""
