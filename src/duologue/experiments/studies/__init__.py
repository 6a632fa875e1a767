"""Recipes that need code. Each module is a `STUDY`, and its docstring is its summary."""
