"""The network that writes a value by pointing at a stretch of the utterance."""
