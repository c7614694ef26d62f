# Runs in worker processes on this machine.
_target_: bgbench.runs.local.Local
workers: null  # how many processes run at once; by default enough to use every core
threads: 1  # threads for each algorithm; fps compares only between rows with the same number
