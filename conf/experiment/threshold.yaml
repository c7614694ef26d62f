# @package _global_
# The refiner's threshold, from 0.1 to 0.95. All of these share one pass of the model.
sweeps:  # one sweep, of ten thresholds
  - ["algorithm.threshold=0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,0.95"]
