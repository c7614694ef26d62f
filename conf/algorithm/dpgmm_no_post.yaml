description: DP-GMM, thresholded with no post-processing
model: dpgmm
refiner: threshold
