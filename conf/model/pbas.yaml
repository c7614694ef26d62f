# Samples of colour and gradient, with the paper's values. BGSLibrary has 20 samples, a gradient weight of 7,
# the two steps exchanged, and a median of 5.
_target_: bgbench.algorithms.rivals.pbas.PBAS
samples: 35  # past samples kept for each pixel
matches: 2  # samples that must match for the pixel to be background
gradient_weight: 10  # the weight of a difference in gradient against one in colour
least_threshold: 18  # the least distance within which a sample matches; feedback widens it
period_rise: 1  # how far a pixel's update period T rises at foreground, divided by 1 + its usual distance
period_fall: 0.05  # how far T falls at background, divided in the same way
