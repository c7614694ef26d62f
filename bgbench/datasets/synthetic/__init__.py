"""Rendered video with exact truth. Everything here is a pure function of a seed and a time."""
