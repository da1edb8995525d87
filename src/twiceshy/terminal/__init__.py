"""What every command shares: help in both languages, common options, and printing."""
