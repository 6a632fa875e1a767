"""Systems that learn the values of actions: DQN, Deep Dyna-Q and options."""
