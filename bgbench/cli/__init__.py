"""The command line. Hydra goes no further than this package."""
