_target_: bgbench.algorithms.rivals.vibe.ViBe
samples: 30
matches: 2
radius: 10  # grey levels; colour takes an L1 distance of 4.5 times this
update_period: 8
