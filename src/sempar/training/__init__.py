"""From pairs or candidate lists to a model. `pipeline.py` has the steps."""
