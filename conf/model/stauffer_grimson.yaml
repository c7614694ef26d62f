# A fixed number of Gaussians for each pixel.
_target_: bgbench.algorithms.rivals.stauffer_grimson.StaufferGrimson
components: 3  # Gaussians for each pixel (K in the paper)
learning_rate: 0.001  # the rate of learning (alpha); 1/frame is used while that is larger
background_weight: 0.7  # the share of the weight that counts as background (T)
match_sigmas: 2.5  # a pixel matches a component within this many standard deviations
initial_sigma: 15  # a new component's standard deviation, in grey levels
min_sigma: 7  # the least standard deviation, in grey levels
