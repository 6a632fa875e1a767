"""What a measurement is held against: a floor for starting, and an aim for each kind of work."""

# A command cannot start before Python has imported these. That time is measured in each run.
PARSING = ("cyclopts", "rich.console")
READING = (*PARSING, "msgspec", "numpy", "ruamel.yaml")
ENGINE = (*READING, "numba")
NETWORKS = (*ENGINE, "torch._dynamo")  # any optimiser imports that part
SERVING = (*ENGINE, "fastapi", "uvicorn")

# So many a second, on one core.
TURNS = 1_000_000
TURNS_IN_WORDS = 5_000
TRAINING_TURNS = 50_000
STORED_TURNS = 100_000
"""Read or written."""
TEXTS = 20_000
"""Utterances whose words are searched, counted or put in a sheet."""
GENERATED_DIALOGUES = 1_000
ROWS = 100_000
MESSAGES, PAGES = 500, 50
"""Of `serve` and of the studio, for one client."""
