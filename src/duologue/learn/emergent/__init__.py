"""Agents that invent a language, or bend ours, to talk about the rows of a table."""
