defaults:
  - _self_
  - dataset: null

output: null  # for 'export'
