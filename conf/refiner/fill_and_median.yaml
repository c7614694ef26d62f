# SuBSENSE's post-processing: holes are filled, and a median filter follows.
_target_: bgbench.algorithms.refiners.FillAndMedian
threshold: 0.6  # a pixel is foreground where its probability of background is below this
median_radius: null  # the reach of the median filter, in pixels; by default 4 at 320×240, rising to 6 for larger frames
