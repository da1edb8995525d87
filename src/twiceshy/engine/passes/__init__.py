"""The learning pass, and the other ways in which events come in."""
