_target_: bgbench.algorithms.plus.model.DPGMMPlus
confidence_cap: 128
concentration: 0.01
min_weight: 0.0001
sd_mult: 0.6
component_cap: 8
luminance_weight: 0.7  # lower ignores more shadow
noise_floor: 0.05  # chroma is not amplified below this luminance
lighting: true  # follow global changes of brightness
startup_confidence: true  # detect from the first frames
foreground_weight: 0.05
hold_radius: 2
ghost_ratio: 0.8
ghost_seconds: 0.3
absorb_seconds: 180
restart_share: 0.6
settle_frames: 0
shake_reach: 16
flicker_strength: 10
