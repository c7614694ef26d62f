description: DP-GMM with feedback against ghosts, light switches, shake and flicker
model: dpgmm_plus
refiner: smoothed_mrf
