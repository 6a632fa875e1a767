"""The addresses that the studio answers at."""
