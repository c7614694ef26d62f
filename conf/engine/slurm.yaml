_target_: bgbench.runs.clusters.Slurm
cluster: slurm  # or local, to try it on one machine
width: 16  # jobs that run at once
threads: 1
partition: null
timeout_min: 240
mem_gb: 8
parameters: {}  # more sbatch options, such as {account: vision}
