# Run a method that has fit() without fitting it.
_target_: bgbench.runs.splits.NoSplit
