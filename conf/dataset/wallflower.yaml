_target_: bgbench.datasets.wallflower.Wallflower
description: Wallflower (Toyama et al. 1999)
obtain: >-
  Download the archives from https://www.microsoft.com/en-us/download/details.aspx?id=54651 and unpack them
  there, so that it holds WavingTrees/script.txt and the like.
root: null  # the folder that holds the dataset; by default $BGBENCH_DATA/wallflower
sequences: null  # the videos to take, such as [WavingTrees]; by default all that are present
protocol:
  metric: errors  # the metric that tables rank by
  overall: total  # the overall score is the sum over the videos, and not their mean
  decimals: 0  # digits after the point in tables
videos: [MovedObject, TimeOfDay, LightSwitch, WavingTrees, Camouflage, Bootstrap, ForegroundAperture]  # the names of the dataset's videos
