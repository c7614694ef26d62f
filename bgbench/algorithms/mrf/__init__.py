"""The edge-aware Markov random field of Haines and Xiang (section 2.2)."""
