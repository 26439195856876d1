"""The parsers, which turn an utterance into a list of candidates."""
