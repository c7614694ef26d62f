_target_: bgbench.algorithms.rivals.prost.PROST
rank: 15
p: 0.25  # of the norm
residual_threshold: 0.15  # of the full range, in any channel
foreground_weight: 0.0005
iterations: 5  # of conjugate gradients, for each frame
first_step: 0.005
last_step: 0.0001
settling_frames: 200  # over which the step falls; its authors take all frames before the first scored one
