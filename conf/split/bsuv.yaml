# The four folds of changedetection.net that BSUV-Net 2.0 was scored on.
_target_: bgbench.runs.splits.BSUVFolds
