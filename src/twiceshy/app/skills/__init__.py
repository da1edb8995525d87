"""The skills on this machine: finding, changing and making them."""
