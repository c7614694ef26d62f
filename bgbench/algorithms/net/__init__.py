"""`dpgmm_net`: a small network that judges the DP-GMM's evidence beside a kept background."""
