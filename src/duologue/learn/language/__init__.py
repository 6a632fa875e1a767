"""Learning to read and to write."""
