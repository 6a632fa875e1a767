"""The one set of blocks for networks that read and write words. `words` does not load torch."""
