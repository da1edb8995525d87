"""Installing twiceshy into the hosts, and checking that it works: `init`, `doctor`, `status`."""
