"""Train and test dialogue agents against simulated users."""
