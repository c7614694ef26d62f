_target_: bgbench.algorithms.refiners.FillAndMedian
threshold: 0.6  # foreground where P(background) is lower
median_radius: null  # 4 at 320×240, rising to 6 with the size of the frame
