defaults:
  - _self_
  - dataset: synthetic
  - algorithm: dpgmm
  - model: null
  - refiner: null
  - engine: local
  - split: null

trials: 32
per_sequence: false  # one setting for each sequence, as in Table 3's "tuned" row
seed: 0
frames: null
metric: null
output: results
# Searched where the algorithm has the parameter, unless the command line gives ranges of its own.
space:
  threshold: interval(0.1, 0.95)
  confidence_cap: tag(log, interval(16, 2048))
  concentration: tag(log, interval(0.001, 0.3))
  sd_mult: interval(0, 2)
  luminance_weight: interval(0.3, 1.5)
  learning_rate: tag(log, interval(0.0002, 0.05))
  background_weight: interval(0.5, 0.95)
  match_sigmas: interval(1.5, 4.5)
  min_area: range(0, 200, 10)
