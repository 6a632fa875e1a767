"""Dialogue patterns that models trained without them fail on (Majumdar et al. 2019)."""
