_target_: bgbench.datasets.folder.Folder
description: Your own frames or video, with truth for all frames or some
obtain: Expected a video, numbered frames, or folders that each hold one of those with its truth.
root: null  # $BGBENCH_DATA/folder
sequences: null  # all that are present
truth: null  # a folder of numbered masks; by default groundtruth/, or gt* files beside the frames
pattern: null  # which files are frames, such as 'left_*.png'
labels: auto  # or binary (above 127 is foreground), or cdnet (the five labels)
sparse: false  # true: a gap in nearly dense truth is meant
first_frame: null  # the number of a video's first frame; 0, or 1 if the truth ends at the video's length
frame_rate: 30
