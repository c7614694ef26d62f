_target_: bgbench.algorithms.rivals.sobs.SOBS
calibration_frames: 100  # the rate falls from 1 to learning_rate over these
calibration_distance: 0.3  # in the HSV cone, whose height is 1
distance: 0.08
learning_rate: 0.05
darkest_shadow: 0.7  # as a share of the background's value; 1 finds no shadows
shadow_tint: 0.05  # how far a shadow's saturation vector may stray
