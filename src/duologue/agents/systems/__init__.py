"""Dialogue systems."""
