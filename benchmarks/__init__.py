"""Measurements behind the figures in docs/. Run them with `make bench`, on an otherwise idle machine."""
