"""Simulation results, cross-play, published protocols and reports."""
