"""Judging a chat agent by its conversations with itself."""
