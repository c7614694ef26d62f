# @package _global_
# Each parameter of Haines and Xiang's Table 1 in turn, with the others at their defaults.
sweeps:  # one sweep for each parameter
  - ["algorithm.confidence_cap=32,64,128,256,512"]
  - ["algorithm.concentration=0.001,0.003,0.01,0.03,0.1"]
  - ["algorithm.min_weight=0.0001,0.001,0.02,0.05"]
  - ["algorithm.sd_mult=0,0.3,0.6,1,2"]
  - ["algorithm.component_cap=2,4,8,16"]
