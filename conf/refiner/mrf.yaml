# Haines and Xiang's Markov random field, in which neighbours of similar colour tend to share a label.
_target_: bgbench.algorithms.mrf.refiner.MRF
threshold: 0.6  # a pixel is foreground where its probability of background is below this
half_life: 0.9  # h of Eq. 13; higher ties neighbours together across larger differences of colour
min_same: 0.975  # the probability of sharing a label that each pixel reaches with its most similar neighbour
smoothness: 3  # multiplies the cost of a change of label between neighbours; higher gives smoother masks
probability_floor: 0.005  # no label is less likely than this, so that neighbours can overrule a pixel
sweeps: 6  # rounds of belief propagation at each level
tile_evidence: 2  # a 16×8 tile with fewer pixels under the threshold is fixed as background; 0 solves every tile
luminance_weight: 0.7  # the weight of brightness against colour when neighbours are compared
noise_floor: 0.05  # chroma is not amplified where luminance, from 0 to 1, is below this
