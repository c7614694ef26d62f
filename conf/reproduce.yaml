defaults:
  - _self_
  - engine: local

dataset: {}  # settings of the table's own dataset, such as root
seed: 0
output: results
