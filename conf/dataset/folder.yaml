_target_: bgbench.datasets.folder.Folder
description: Your own frames or video, with truth for all frames or some
obtain: Expected a video, numbered frames, or folders that each hold one of those with its truth.
root: null  # $BGBENCH_DATA/folder
sequences: null  # all that are present
truth: null  # a folder of masks, a COCO file or a CVAT export; by default groundtruth/ and the like
pattern: null  # which files are frames, such as 'left_*.png'
order: auto  # of a folder's frames; or name, or the names' form as a time, such as '%d-%m-%Y_%H-%M-%S'
labels: auto  # or binary (above 127 is foreground), nonzero, ids (255 is void), cdnet (five labels) or alpha
background: null  # grey levels, colours or class names that are background, such as [shadow]
ignored: null  # and those that are not scored, such as [128, '#e0e0c0']
orientation: auto  # where frames have an EXIF turn and truth none: upright, or stored
sparse: false  # true: gaps in the truth are meant
first_frame: null  # the truth's number for a video's first frame: 0 or 1. Needed unless the files show it
frame_rate: null  # a video's own; 30 for images
