# Haines and Xiang's mixture. The first five values are their Table 1's; they did not publish their sets for SABS
# and Star. The others are those that the author recommends.
_target_: bgbench.algorithms.dpgmm.model.DPGMM
confidence_cap: 128  # the most weight that a component can gather; higher remembers longer and adapts more slowly
concentration: 0.01  # the Dirichlet process's concentration; higher starts new components more readily
min_weight: 0.0001  # the least weight of an update, so that lasting foreground is learned in the end
sd_mult: 0.6  # how much camera shake to allow for, by widening each sample towards its neighbours; 0 is none
component_cap: 8  # the most components that a pixel can have
luminance_weight: 0.7  # the weight of brightness against colour; lower ignores more shadow
noise_floor: 0.05  # chroma is not amplified where luminance, from 0 to 1, is below this
lighting: true  # follow changes in the brightness of the whole frame
startup_confidence: true  # detect from the first frames, before the components have gathered their full weight
rest_frames: 8  # on a CPU, plain background is learned once in so many frames, with their whole weight; 1 is exact
device: cpu  # cpu, or cuda for an NVIDIA GPU
