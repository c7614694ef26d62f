defaults:
  - _self_
  - algorithm: dpgmm_net
  - model: null
  - refiner: null

output: ???
seed: 0
frame_rate: null  # the video's own; 30 for a folder
pattern: null  # which files of a folder are frames, such as 'left_*.png'
order: auto  # of a folder's frames; or name, or the names' form as a time, such as '%d-%m-%Y_%H-%M-%S'
overlay: false  # overlay.mp4
probability: false  # probability/p000000.png, 255 for certain foreground
background: false  # background.png, after the last frame
