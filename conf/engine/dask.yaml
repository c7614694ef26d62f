# Runs on a Dask cluster.
_target_: bgbench.runs.dask.Dask
address: null  # the address of a running scheduler, such as tcp://HOST:8786
width: 16  # cut the work into about this many jobs, or more
threads: 1  # threads for each algorithm; fps compares only between rows with the same number
timeout: 10  # seconds to wait for the scheduler
