defaults:
  - _self_
  - dataset: synthetic  # which videos to use
  - algorithm: dpgmm  # which method to use
  - model: null  # a pixel model to use in place of the algorithm's own
  - refiner: null  # post-processing to use in place of the algorithm's own
  - engine: local  # where the work runs: on this machine, on Dask or on Slurm
  - split: null  # what a method with fit() may learn from, and what is then scored
  - experiment: null  # a ready-made sweep

seed: 0  # seeds the algorithm's random numbers
frames: null  # score only these frames: 1201-1400, [5,9,20-30], or a file of such numbers
metric: null  # rank by this metric in place of the dataset's own
output: results  # the folder that keeps the results
save_masks: false  # also write every mask, in the layout that changedetection.net takes
sweeps: []  # lists of overrides, each of which is one sweep; the files in conf/experiment set this
