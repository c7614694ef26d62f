_target_: bgbench.datasets.synthetic.challenges.Synthetic
description: A rendered stand-in for the nine SABS challenges; needs no download
sequences: null  # all nine
seed: 0  # of the scene, not of the algorithm
width: 320  # the height is three quarters of it
training_frames: 200
scored_frames: 300
protocol:
  note: Synthetic stand-in rendered by bgbench. These are not SABS scores and do not compare with published ones.
