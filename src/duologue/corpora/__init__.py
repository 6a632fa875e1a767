"""Public corpora, imported as domain folders."""
