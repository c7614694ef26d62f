# The background as a subspace of few dimensions.
_target_: bgbench.algorithms.rivals.prost.PROST
rank: 15  # the number of dimensions of the background's subspace
p: 0.25  # the p of the ℓp norm; lower lets outliers count for less
residual_threshold: 0.15  # a pixel is foreground if any channel is this far from the fit, as a share of the full range
foreground_weight: 0.0005  # the weight in the fit of pixels that were foreground in the last frame
iterations: 5  # steps of conjugate gradients for each frame
first_step: 0.005  # the size of the subspace's step at the start
last_step: 0.0001  # the size that the step falls to
settling_frames: 200  # frames over which the step falls; its authors take all before the first scored one
