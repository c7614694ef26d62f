_target_: bgbench.datasets.wallflower.Wallflower
description: Wallflower (Toyama et al. 1999)
obtain: >-
  Download the archives from https://www.microsoft.com/en-us/download/details.aspx?id=54651 and unpack them
  there, so that it holds WavingTrees/script.txt and the like.
root: null  # $BGBENCH_DATA/wallflower
sequences: null  # all that are present
protocol:
  metric: errors
  overall: total
  decimals: 0
videos: [MovedObject, TimeOfDay, LightSwitch, WavingTrees, Camouflage, Bootstrap, ForegroundAperture]
