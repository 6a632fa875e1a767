"""Pages for reading runs and dialogues, and for bringing people into the loop."""
