_target_: bgbench.algorithms.refiners.Threshold
threshold: 0.6  # foreground where P(background) is lower
