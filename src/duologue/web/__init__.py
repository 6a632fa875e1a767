"""What is served over HTTP: a system, and the studio."""
