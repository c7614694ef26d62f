_target_: bgbench.algorithms.rivals.sobs.SOBS
# Distances are in the HSV cone, whose height is 1. The authors' ε is their square.
calibration_frames: 200  # the rate falls from 1 to learning_rate over these
calibration_distance: 0.3162  # ε = 0.1
distance: 0.0894  # ε = 0.008, as in their entry at changedetection.net
learning_rate: 0.05
darkest_shadow: 0.7  # as a share of the background's value; 1 finds no shadows
shadow_tint: 0.1  # how far a shadow's saturation may stray
shadow_hue: 10  # and its hue, in degrees
coherence_radius: 0  # a pixel takes the label of most of those within this; 0 is plain SOBS
