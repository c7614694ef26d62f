_target_: bgbench.algorithms.refiners.ConnectedComponents
threshold: 0.6  # foreground where P(background) is lower
min_area: 30  # smaller 8-connected regions are dropped; 0 switches this off
