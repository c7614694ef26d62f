"""From masks to counts, and from counts to metrics, ranks and tables."""
