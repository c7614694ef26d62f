defaults:
  - _self_
  - engine: local  # where the work runs: on this machine, on Dask or on Slurm

dataset: {}  # settings of the table's own dataset, such as dataset.root=DIR
seed: 0  # seeds the algorithms, and the scenes of figure8 and mbgs
output: results  # the folder that gets the tables and pictures
