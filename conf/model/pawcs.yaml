_target_: bgbench.algorithms.rivals.pawcs.PAWCS
words: 50  # for each pixel, and half as many global ones; grey video uses half of each
colour_threshold: 20
pattern_threshold: 2
texture_threshold: 0.333  # of the reference value
