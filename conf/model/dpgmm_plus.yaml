# The dpgmm model, with other values for six of its settings, and mechanisms of our own from foreground_weight on.
_target_: bgbench.algorithms.plus.model.DPGMMPlus
confidence_cap: 64  # the most weight that a component can gather; higher remembers longer and adapts more slowly
concentration: 0.002  # the Dirichlet process's concentration; higher starts new components more readily
min_weight: 0.0001  # the least weight of an update, so that lasting foreground is learned in the end
sd_mult: 0.4  # how much camera shake to allow for, by widening each sample towards its neighbours; 0 is none
component_cap: 8  # the most components that a pixel can have
luminance_weight: 1  # the weight of brightness against colour; lower ignores more shadow
noise_floor: 0.03  # chroma is not amplified where luminance, from 0 to 1, is below this
lighting: true  # follow changes in the brightness of the whole frame
startup_confidence: true  # detect from the first frames, before the components have gathered their full weight
rest_frames: 1  # 8 lets plain background rest, as in dpgmm; that is faster, but loses more of someone who stands long
device: cpu  # cpu, or cuda to move the DP-GMM to a GPU; the mechanisms below and the field stay on the CPU
foreground_weight: 0.02  # the weight of updates inside the last mask, so that objects are not learned; 1 is off
chroma_noise: 1  # the camera's colour noise in 8-bit levels, which matters in the dark; 0 is off
texture_weight: 1.5  # the weight of edges that differ from the model's, as evidence of foreground; 0 is off
unrest_weight: 3  # how much more evidence is asked for where false alarms are usual; 0 is off
ghost_ratio: 0.6  # a still region is a ghost if its outline's edges are under this share of the model's; 0 is off
trust_first_frame: true  # count the first frame as many frames, so that what moves next is seen at once
restart: true  # start again after a change of the whole frame: light, colour, or a cut
shake_reach: 16  # pixels of camera shake to undo; 0 is off
absorb_seconds: 180  # what covers the scene for this many seconds becomes background; 0 is never
