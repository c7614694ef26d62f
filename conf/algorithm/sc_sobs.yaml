description: SC-SOBS (Maddalena and Petrosino)
model: sobs
refiner: threshold
coherence_radius: 2  # a pixel takes the label of most of those within this many pixels
darkest_shadow: 1  # 1 switches the shadow test off
