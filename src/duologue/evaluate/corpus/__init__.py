"""Scoring replies to the turns of a corpus."""
