"""Masks, objects and events for footage that has no truth, and frames to label so that it gets some."""
