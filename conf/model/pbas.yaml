_target_: bgbench.algorithms.rivals.pbas.PBAS
# The paper's set. BGSLibrary has 20 samples, a gradient weight of 7, the two steps exchanged, and a median of 5.
samples: 35
matches: 2
gradient_weight: 10
least_threshold: 18
period_rise: 1  # of T at foreground, over (1 + the usual distance)
period_fall: 0.05  # at background
