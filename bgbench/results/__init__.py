"""The result store, and the scores that are read from it."""
