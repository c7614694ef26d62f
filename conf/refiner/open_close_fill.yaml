# Li's post-processing: the mask is opened and closed, small regions are dropped, and holes are filled.
_target_: bgbench.algorithms.refiners.OpenCloseFill
threshold: 0.6  # a pixel is foreground where its probability of background is below this
min_box: 15  # a region whose bounding box has fewer pixels is dropped
