"""`full`: five gated stages for one deliverable. The agent thinks; this counts and checks."""
