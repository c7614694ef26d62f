# A threshold, after which small regions are dropped.
_target_: bgbench.algorithms.refiners.ConnectedComponents
threshold: 0.6  # a pixel is foreground where its probability of background is below this
min_area: 30  # 8-connected regions with fewer pixels are dropped; 0 is off
