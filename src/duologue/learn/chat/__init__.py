"""Chat models: learnt by likelihood, then tuned by rewards."""
