defaults:
  - _self_
  - dataset: cdnet  # the videos that the masks belong to
  - refiner: null  # post-processing to put on top of the masks, such as mrf
  - engine: local  # where the work runs: on this machine, on Dask or on Slurm
  - split: null  # with split=frames, score only the frames that this split leaves for testing

name: null  # the row's name in tables; by default the folder's name
pattern: null  # which files are this program's masks, such as 'test_A_*.png'
labels: auto  # how to read the masks' levels: auto, binary (above 127 is foreground), nonzero, ids or alpha
orientation: auto  # if frames have an EXIF turn and masks have none, whether the masks are upright or as stored
algorithm: {}  # which method to use
supervision: unknown  # what the program was trained on: unknown, none, 'unseen videos' or 'same videos'
looks_ahead: null  # whether a mask may depend on later frames: true or false, if you know
frames: null  # score only these frames: 1201-1400, [5,9,20-30], or a file of such numbers
metric: null  # rank by this metric in place of the dataset's own
output: results  # the folder that keeps the results
