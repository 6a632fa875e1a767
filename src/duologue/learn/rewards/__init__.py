"""Rewards as parts: the judge, models learnt from people's dialogues or choices, and functions."""
