"""From stored commands to procedures that were seen to work."""
