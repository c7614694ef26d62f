defaults:
  - _self_
  - dataset: synthetic
  - algorithm: dpgmm
  - model: null
  - refiner: null
  - engine: local
  - split: null
  - experiment: null

seed: 0
frames: null  # score only these: 1201-1400, [5,9,20-30], or a file of such numbers
metric: null  # rank by this in place of the dataset's own
output: results
save_masks: false
sweeps: []  # lists of overrides, as conf/experiment sets them
