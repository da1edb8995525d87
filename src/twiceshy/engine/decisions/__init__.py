"""What a person decides about a lesson, and taking it back."""
