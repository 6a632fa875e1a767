"""What `bench` times, on which inputs, and against which limits."""
