description: A small network over the DP-GMM's evidence, trained on rendered clips
model: dpgmm_net
refiner: threshold
threshold: 0.5
