"""Readers of what a service, a deprecation notice or the agent itself says."""
