"""The speed suite. Run it from the repository's root, with nothing else running."""
