"""Systems that answer words with words."""
