description: DP-GMM with connected components
model: dpgmm
refiner: connected_components
