_target_: bgbench.algorithms.refiners.OpenCloseFill
threshold: 0.6  # foreground where P(background) is lower
min_box: 15  # a region whose bounding box has fewer pixels is dropped
