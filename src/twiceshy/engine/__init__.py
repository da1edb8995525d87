"""What the interfaces call: learning, publishing, upkeep, review, undo, forgetting and reports."""
