defaults:
  - _self_
  - algorithm: dpgmm_plus  # the method that finds the figures to learn from
  - model: null  # a pixel model to use in place of the algorithm's own
  - refiner: null  # post-processing to use in place of the algorithm's own

output: results  # the folder that gets silhouettes.npz and silhouettes.png
seed: 0  # seeds the algorithm and the clustering
frames: null  # learn from these frames only, such as 1-550
frame_rate: null  # frames a second; by default a video's own rate, and 30 for images
pattern: null  # which files of a folder are frames, such as 'left_*.png'
order: auto  # how to order a folder's frames: auto, name, or the names' time format, such as '%d-%m-%Y_%H-%M-%S'
learner:
  min_height: 24  # figures shorter than this, in pixels, are left out
  most_exemplars: 4000  # reading stops once this many outlines have been collected
  most_silhouettes: 256  # more outlines than this are averaged into this many
  branches: 3  # children of each node in the tree of silhouettes: the K of its k-means
  depth: 3  # levels of that tree under the root
  mirror: true  # also learn each walk in the other direction
