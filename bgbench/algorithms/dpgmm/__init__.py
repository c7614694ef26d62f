"""The Dirichlet process Gaussian mixture model of Haines and Xiang. Equation numbers are the paper's."""
