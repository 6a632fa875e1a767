"""The compiled core: queries, goals, tracker, noise, judge, features and the turn loop."""
