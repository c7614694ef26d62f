_target_: bgbench.algorithms.rivals.stauffer_grimson.StaufferGrimson
components: 3  # K
learning_rate: 0.001  # alpha; 1/frame while that is larger
background_weight: 0.7  # T
match_sigmas: 2.5
initial_sigma: 15
min_sigma: 7
