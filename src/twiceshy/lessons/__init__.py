"""From findings to lessons: merging, the tally, the verdict, wording, scope, tiers, the index."""
