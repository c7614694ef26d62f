"""Truth and masks as people and their tools save them, translated to the levels of `bgbench.labels`."""
