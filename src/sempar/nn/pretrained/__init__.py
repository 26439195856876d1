"""Hugging Face models: loading them as data, scoring with them, fine-tuning and search."""
