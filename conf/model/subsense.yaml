_target_: bgbench.algorithms.rivals.subsense.SuBSENSE
samples: 50
matches: 2
colour_threshold: 30
pattern_threshold: 3
texture_threshold: 0.333  # of the reference value
