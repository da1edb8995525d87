"""Five gated stages for one deliverable. The agent thinks; this counts, checks and refuses."""
