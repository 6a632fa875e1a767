"""Everything that can play a side of a dialogue."""
