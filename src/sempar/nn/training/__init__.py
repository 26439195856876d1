"""The networks on torch, and the loop that trains them. Their weights go to their twins on numpy."""
