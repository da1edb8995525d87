"""From claims to lessons: the tally, the verdict and the wording."""
