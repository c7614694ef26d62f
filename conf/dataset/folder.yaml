_target_: bgbench.datasets.folder.Folder
description: Your own frames or video, with truth for all frames or some
obtain: Expected a video, numbered frames, or folders that each hold one of those with its truth.
root: null  # a video, the folder of one sequence, or a folder of sequences; by default $BGBENCH_DATA/folder
sequences: null  # the videos to take, such as [door,yard]; by default all that are present
truth: null  # a folder of masks, a COCO file or a CVAT export; by default groundtruth/ and similar folders
pattern: null  # which files of a folder are frames, such as 'left_*.png'
order: auto  # how to order a folder's frames: auto, name, or the names' time format, such as '%d-%m-%Y_%H-%M-%S'
labels: auto  # how to read the truth: auto, binary (above 127 is foreground), nonzero, ids (255 is void), cdnet or alpha
background: null  # grey levels, colours or class names that are background, such as [shadow]
ignored: null  # grey levels, colours or class names that are not scored, such as [128, '#e0e0c0']
orientation: auto  # if frames have an EXIF turn and truth has none, whether the truth is upright or as stored
sparse: false  # set it to true if gaps in the truth are meant, and are not lost files
first_frame: null  # the truth's number for a video's first frame, 0 or 1; needed unless the files show it
frame_rate: null  # frames a second; by default a video's own rate, and 30 for images
