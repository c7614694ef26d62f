_target_: bgbench.algorithms.refiners.Median
threshold: 0.6  # foreground where P(background) is lower
median_radius: 2  # a 5×5 window
