_target_: bgbench.algorithms.net.model.DPGMMNet
weights: null  # a file from `bgbench adapt`; by default the shipped ones, trained on rendered clips alone
scale: null  # the network sees the frame this many times smaller; by default at most 150,000 pixels of it
absorb_seconds: 180  # what covers the scene for this long becomes background; 0 is never
shake_reach: 16  # pixels of camera shake to undo, at the network's scale; 0 is off
fit_steps: 1500  # of descent, when it is fitted to labelled frames
