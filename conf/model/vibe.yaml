# A pixel is background if enough of its past samples resemble it.
_target_: bgbench.algorithms.rivals.vibe.ViBe
samples: 30  # past samples kept for each pixel
matches: 2  # samples that must match for the pixel to be background
radius: 10  # a sample matches within this many grey levels; colour takes an L1 distance of 4.5 times this
update_period: 8  # a background pixel replaces a sample once in this many frames, on average
