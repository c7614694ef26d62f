# A threshold alone, with no post-processing.
_target_: bgbench.algorithms.refiners.Threshold
threshold: 0.6  # a pixel is foreground where its probability of background is below this
