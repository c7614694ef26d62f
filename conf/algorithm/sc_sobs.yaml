description: SC-SOBS (Maddalena and Petrosino)
model: sobs
refiner: threshold
coherence_radius: 2
darkest_shadow: 1
