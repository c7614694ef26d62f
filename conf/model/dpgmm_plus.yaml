_target_: bgbench.algorithms.plus.model.DPGMMPlus
# As in dpgmm.yaml, with other values for five of them
confidence_cap: 64
concentration: 0.002
min_weight: 0.0001
sd_mult: 0.4
component_cap: 8
luminance_weight: 1
noise_floor: 0.03
lighting: true
startup_confidence: true
device: cpu  # cuda moves the model pass; the mechanisms below and the field stay on the CPU
# The mechanisms
foreground_weight: 0.05  # of updates inside the last mask; 1 is off
chroma_noise: 1  # in 8-bit levels, which matters in the dark; 0 is off
texture_weight: 1.5  # of edges that differ from the model's; 0 is off
ghost_ratio: 1  # a still region is a ghost if its outline's edges in the frame are weaker than this times the model's; 0 is off
furniture_seconds: 2  # after this, a thing of the scene that someone has moved becomes background; 0 is off
restart: true  # start again after a light switch or a cut
shake_reach: 16  # pixels of camera shake to undo; 0 is off
absorb_seconds: 180  # what stays still for this long becomes background; 0 is never
