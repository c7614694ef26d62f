# A small network over the DP-GMM's evidence.
_target_: bgbench.algorithms.net.model.DPGMMNet
weights: null  # a file from 'bgbench adapt'; by default the shipped weights, trained on rendered clips alone
scale: null  # the network sees the frame this many times smaller; by default at most 150,000 pixels of it
absorb_seconds: 180  # what covers the scene for this many seconds becomes background; 0 is never
shake_reach: 16  # pixels of camera shake to undo, at the network's scale; 0 is off
fit_steps: 1500  # steps of gradient descent when it is fitted to labelled frames
