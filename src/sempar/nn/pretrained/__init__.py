"""Pretrained encoders, and the Hugging Face files that they are read from."""
