"""The demo, the benchmarks and the papers' recipes."""
