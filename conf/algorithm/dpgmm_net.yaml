description: A small network over the DP-GMM's evidence, trained on rendered clips
model: dpgmm_net
refiner: threshold
threshold: 0.5  # a pixel is foreground where its probability of background is below this
