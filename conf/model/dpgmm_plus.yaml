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
foreground_weight: 0.02  # of updates inside the last mask; 1 is off
chroma_noise: 1  # in 8-bit levels, which matters in the dark; 0 is off
texture_weight: 1.5  # of edges that differ from the model's; 0 is off
unrest_weight: 3  # of the extra evidence asked for where false alarms are usual; 0 is off
ghost_ratio: 0.6  # a still region is a ghost if its outline's edges in the frame are weaker than this times the model's; 0 is off
trust_first_frame: true  # as if it were many, so that what moves next is seen at once
restart: true  # start again after a change of the whole frame: light, colour, or a cut
shake_reach: 16  # pixels of camera shake to undo; 0 is off
absorb_seconds: 180  # what covers the scene for this long becomes background; 0 is never
