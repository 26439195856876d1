"""Files of any format as rows of text, and which columns of those rows hold the pairs."""
