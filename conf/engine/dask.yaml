_target_: bgbench.runs.dask.Dask
address: null  # of a running scheduler, such as tcp://HOST:8786
width: 16  # cut the work into about this many jobs or more
threads: 1
timeout: 10  # seconds to wait for the scheduler
