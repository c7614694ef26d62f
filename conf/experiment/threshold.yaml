# @package _global_
# The threshold after post-processing. All of these share one model pass.
sweeps:
  - ["algorithm.threshold=0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,0.95"]
