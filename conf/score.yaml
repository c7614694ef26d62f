defaults:
  - _self_
  - dataset: cdnet
  - refiner: null  # one to put on top, such as mrf
  - engine: local
  - split: null

name: null  # in the tables; by default the folder's
pattern: null  # which files are this program's, such as 'test_A_*.png'
labels: auto  # or binary (above 127 is foreground), nonzero, ids or alpha
orientation: auto  # where frames have an EXIF turn and masks none: upright, or stored
algorithm: {}  # settings of the refiner, such as algorithm.smoothness=2
supervision: unknown  # or none, 'unseen videos' or 'same videos'
looks_ahead: null  # true or false, if you know
frames: null  # score only these: 1201-1400, [5,9,20-30], or a file of such numbers
metric: null  # rank by this in place of the dataset's own
output: results
