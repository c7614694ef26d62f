description: Haines and Xiang's DP-GMM with its Markov random field
model: dpgmm
refiner: mrf
