# Samples of colour and texture, with thresholds that each pixel adjusts by feedback.
_target_: bgbench.algorithms.rivals.subsense.SuBSENSE
samples: 50  # past samples kept for each pixel
matches: 2  # samples that must match for the pixel to be background
colour_threshold: 30  # the least colour distance within which a sample matches, in grey levels; feedback widens it
pattern_threshold: 3  # the least number of texture bits by which a match may differ; feedback widens it
texture_threshold: 0.333  # a neighbour sets its texture bit if it differs from the reference value by this share of it
