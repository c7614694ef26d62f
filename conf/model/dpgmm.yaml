_target_: bgbench.algorithms.dpgmm.model.DPGMM
# Table 1 of Haines and Xiang. They did not publish their sets for SABS and Star.
confidence_cap: 128
concentration: 0.01
min_weight: 0.0001
sd_mult: 0.6
component_cap: 8
# The author's recommended values
luminance_weight: 0.7  # lower ignores more shadow
noise_floor: 0.05  # chroma is not amplified below this luminance
lighting: true  # follow global changes of brightness
startup_confidence: true  # detect from the first frames
device: cpu  # or cuda
