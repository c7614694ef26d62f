_target_: bgbench.datasets.synthetic.challenges.Synthetic
description: A rendered stand-in for the nine SABS challenges; needs no download
sequences: null  # the challenges to take, such as [basic,bootstrap]; by default all nine
seed: 0  # seeds the scene, and not the algorithm
width: 320  # the frames' width in pixels; their height is three quarters of it
training_frames: 200  # frames of the empty street that come first and are not scored; bootstrap has none
scored_frames: 300  # frames that are scored
protocol:
  # printed under every table of these scores
  note: Synthetic stand-in rendered by bgbench. These are not SABS scores and do not compare with published ones.
