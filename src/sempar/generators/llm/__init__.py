"""A language model behind an endpoint, as a generator.

It is not in the registry, since a recipe or a model folder must never choose where questions are sent.
"""
