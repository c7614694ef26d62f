defaults:
  - _self_
  - dataset: synthetic  # which videos to use
  - algorithm: dpgmm  # which method to use
  - model: null  # a pixel model to use in place of the algorithm's own
  - refiner: null  # post-processing to use in place of the algorithm's own
  - engine: local  # where the work runs: on this machine, on Dask or on Slurm
  - split: null  # what a method with fit() may learn from, and what is then scored

trials: 32  # how many settings to try
per_sequence: false  # choose a setting for each video, as in Table 3's "tuned" row, and not one for all
seed: 0  # seeds the algorithm and the search
frames: null  # score only these frames: 1201-1400, [5,9,20-30], or a file of such numbers
metric: null  # search for the best value of this metric in place of the dataset's own
output: results  # the folder that gets tuned.yaml, the table and the trials
# the ranges to search, for those parameters that the algorithm has, unless the command line gives ranges of its own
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
