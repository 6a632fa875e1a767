"""Learning to answer words with words."""
