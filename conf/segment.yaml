defaults:
  - _self_
  - algorithm: dpgmm_net  # what makes the masks
  - model: null  # another pixel model for it
  - refiner: null  # another refiner for it

output: ???  # the folder to write to
seed: 0  # for the algorithm's random numbers
two_pass: false  # first learn the empty scene from the whole recording, to find what is there from the start

# What is read
frames: null  # write only these: 0-499, [5,9,20-30], or a file of such numbers
roi: null  # a picture of the frames' size, white where you want to watch
frame_rate: null  # the video's own, with its own timestamps; 30 for images whose names are no times
pattern: null  # which files of a folder are frames or clips, such as 'left_*.png'
order: auto  # of a folder's files; or name, or the names' form as a time, such as '%d-%m-%Y_%H-%M-%S'
live: null  # whether a stream may lose frames so as to keep up; by default it may, unless it is a recording

# What is written
masks: true  # bin000000.png, for each frame
overlay: false  # overlay.mp4
probability: false  # probability/p000000.png, 255 for certain foreground
background: false  # background.png, after the last frame
events: false  # events.csv and activity.png
boxes: false  # boxes.csv, with ids that follow each object
clips: false  # clips/event000001.mp4, for each event; it implies events

# What counts
min_area: null  # of an object, in pixels; by default a ten-thousandth of the frame, and at least 12
min_seconds: 0.2  # for which something must move in an event
gap_seconds: 1  # without an object, after which an event ends; also the padding at each end of a clip
still_seconds: 10  # without movement, after which an event ends though its objects are still there
