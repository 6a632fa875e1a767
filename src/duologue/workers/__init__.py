"""Running jobs in other processes, on this machine or on a Ray cluster, with the same code."""
