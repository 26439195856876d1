"""Answering with sempar-runtime, against the release that answered with torch."""
