"""`dpgmm_plus`: the DP-GMM with small, separate mechanisms for what its paper lists as missing."""
