"""Makes and adapts the weights of `dpgmm_net`. Only this needs PyTorch."""
