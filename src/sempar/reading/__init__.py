"""An utterance as words with their places, and the values that it names."""
