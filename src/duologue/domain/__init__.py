"""Services, tables, acts, goals and dialogues as typed values."""
