"""Features, weights and confidence. Nothing here knows what made a candidate list."""
