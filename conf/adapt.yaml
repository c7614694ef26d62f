defaults:
  - _self_
  - dataset: folder  # with the labelled frames to learn from
  - algorithm: dpgmm_net
  - model: null
  - refiner: null

output: ???  # gets weights.npz
seed: 0
