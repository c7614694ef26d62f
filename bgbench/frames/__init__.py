"""Image and video files, and the one form in which frames reach an algorithm."""
