"""Files on disk: writing them safely, and knowing them by their content."""
