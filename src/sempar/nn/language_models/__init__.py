"""Hugging Face language models, which alone answer on torch: loading them as data, scoring and search."""
