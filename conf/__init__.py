"""Hydra config groups, installed as `bgbench.conf`."""
