# Runs as Slurm job arrays, through submitit.
_target_: bgbench.runs.slurm.Slurm
cluster: slurm  # slurm, or local to try the same path on one machine without Slurm
width: 16  # how many jobs run at once
threads: 1  # threads for each algorithm; fps compares only between rows with the same number
partition: null  # the Slurm partition; by default the cluster's own default
timeout_min: 240  # each job's time limit, in minutes
timeouts: 3  # how many times a job is requeued after running out of time
mem_gb: 8  # each job's memory, in gigabytes
parameters: {}  # more sbatch options, such as {account: vision}
