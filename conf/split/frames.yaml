# Some labelled frames of each video to learn from. Every method is scored on the rest.
_target_: bgbench.runs.splits.TrainingFrames
train: 200  # how many frames of each video to learn from: a number, a share such as 0.2, or a file that lists them
