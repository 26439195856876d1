"""The networks, with one training loop and one beam search."""
