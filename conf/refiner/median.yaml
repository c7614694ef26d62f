# A threshold, and then a median filter.
_target_: bgbench.algorithms.refiners.Median
threshold: 0.6  # a pixel is foreground where its probability of background is below this
median_radius: 2  # the reach of the median filter, in pixels; 2 is a 5×5 window
