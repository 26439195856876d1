"""What is common to SQL databases."""
