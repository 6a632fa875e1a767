"""Acts to words, and words to acts."""
