defaults:
  - _self_
  - dataset: folder  # the labelled frames to learn from
  - algorithm: dpgmm_net  # the method whose weights are adapted
  - model: null  # a pixel model to use in place of the algorithm's own
  - refiner: null  # post-processing to use in place of the algorithm's own

output: ???  # the folder that gets weights.npz
seed: 0  # seeds the training
