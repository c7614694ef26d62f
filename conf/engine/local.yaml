_target_: bgbench.runs.local.Local
workers: null  # one for each core
threads: 1  # for each algorithm; fps compares only between rows with the same number
