defaults:
  - _self_

output: ???  # the folder for the frames and their drafts
count: 12  # of frames to label
seed: 0  # for the algorithms that make the drafts
frame_rate: null  # the video's own; 30 for images
pattern: null  # which files of a folder are frames or clips, such as 'left_*.png'
order: auto  # of a folder's files; or name, or the names' form as a time, such as '%d-%m-%Y_%H-%M-%S'
