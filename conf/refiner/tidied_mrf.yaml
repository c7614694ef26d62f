_target_: bgbench.algorithms.plus.refiner.TidiedMRF
threshold: 0.6  # foreground where P(background) is lower
half_life: 0.9  # h of Eq. 13
min_same: 0.975  # P(same label) that each pixel reaches with its most similar neighbour
smoothness: 3  # multiplies the cost of a change of label
probability_floor: 0.005
sweeps: 6  # at each level
tile_evidence: 2  # a 16×8 tile with fewer pixels under the threshold is fixed as background; 0 solves all
luminance_weight: 1
noise_floor: 0.03
trim: true  # keep a pixel only if 7 of the 9 around it are set
certainty: 7  # a pixel is kept if it and its four neighbours have this much evidence of foreground; 0 is off
