"""Reading what people type: their own words, its sentences, and what those are about."""
