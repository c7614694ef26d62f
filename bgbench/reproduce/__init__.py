"""The papers' tables and figures, computed afresh."""
