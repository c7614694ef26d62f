defaults:
  - _self_
  - algorithm: dpgmm_plus  # gives the soft maps
  - model: null
  - refiner: null

output: results
seed: 0
frames: null  # learn from these only, such as 1-550
frame_rate: null  # the video's own; 30 for a folder
pattern: null  # which files of a folder are frames
order: auto  # of a folder's frames; or name, or the names' form as a time, such as '%d-%m-%Y_%H-%M-%S'
learner:
  min_height: 24  # pixels
  most_exemplars: 4000  # reading stops here
  most_silhouettes: 256  # more exemplars than this are averaged into as many
  branches: 3  # K of the tree's k-means
  depth: 3  # levels under the root
  mirror: true  # also learn each walk in the other direction
