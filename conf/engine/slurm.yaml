_target_: bgbench.runs.slurm.Slurm
cluster: slurm  # or local, to try it on one machine
width: 16  # jobs that run at once
threads: 1
partition: null
timeout_min: 240
timeouts: 3  # times that a job is requeued after running out of time
mem_gb: 8
parameters: {}  # more sbatch options, such as {account: vision}
