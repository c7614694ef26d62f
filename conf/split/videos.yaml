# Folds of whole videos.
_target_: bgbench.runs.splits.VideoFolds
folds: 4  # or all, to leave one out
