"""What people say to their agents: standing rules, corrections, wishes and better ways."""
