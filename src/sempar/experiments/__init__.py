"""Seeds, ablations and tables."""
