"""The networks and their one beam search. What trains them is in `training`, and nothing here imports it."""
