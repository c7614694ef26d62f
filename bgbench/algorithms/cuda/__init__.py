"""The DP-GMM and its field on a GPU. The maths is the CPU's own; only indexing and launching are here."""
