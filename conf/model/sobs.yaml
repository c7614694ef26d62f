# A self-organising map for each pixel. Distances are in the HSV cone, whose height is 1. The authors' ε is their square.
_target_: bgbench.algorithms.rivals.sobs.SOBS
calibration_frames: 200  # frames over which the rate falls from 1 to learning_rate
calibration_distance: 0.3162  # a pixel matches within this distance during those frames (ε = 0.1)
distance: 0.0894  # a pixel matches within this distance afterwards (ε = 0.008, as in their entry at changedetection.net)
learning_rate: 0.05  # how fast the map follows a pixel that matches
darkest_shadow: 0.7  # the darkest that a shadow can be, as a share of the background's value; 1 finds no shadows
shadow_tint: 0.1  # how far a shadow's saturation may stray from the background's
shadow_hue: 10  # how far a shadow's hue may stray, in degrees
coherence_radius: 0  # a pixel takes the label of most of those within this many pixels; 0 is plain SOBS
