"""The unattended loop: from what the user keeps repeating to a pull request, and back."""
