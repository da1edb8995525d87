"""From events to claims. Nothing here reads or writes the store."""
