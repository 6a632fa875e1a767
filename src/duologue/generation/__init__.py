"""Labelled dialogues by self-play: making, rewriting, exporting and measuring them."""
