# Folds of whole videos.
_target_: bgbench.runs.splits.VideoFolds
folds: 4  # the number of folds, or all to leave one video out at a time
