"""What is not a plain command failure: services, outdated knowledge, gaps, other tools."""
