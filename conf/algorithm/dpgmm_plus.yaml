description: DP-GMM with feedback against ghosts, light switches, shake and camouflage
model: dpgmm_plus
refiner: tidied_mrf
