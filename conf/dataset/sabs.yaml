_target_: bgbench.datasets.sabs.SABS
description: The Stuttgart Artificial Background Subtraction dataset (Brutzer et al. 2011)
obtain: >-
  Download the RAR archives from
  https://www.vis.uni-stuttgart.de/forschung/visual-analytics/visuelle-analyse-videostroeme/stuttgart_artificial_background_subtraction_dataset/
  and unpack them there, into one folder or side by side. GT has an archive of its own.
root: null  # the folder that holds the dataset; by default $BGBENCH_DATA/sabs
sequences: null  # the videos to take, such as [basic,bootstrap]; by default all that are present
pair_by_pictures: true  # stop if the pictures clearly show that the truth has another offset, up to three frames away
# each challenge's folders. Test frame n has truth n + offset. Only the region is scored, if there is one: it is
# [left, right, top, bottom] of 800×600, counted from 1, with both ends included
challenges:
  basic: {test: Basic, train: NoForegroundDay, offset: 801, region: null}
  dynamic_background: {test: Basic, train: NoForegroundDay, offset: 801, region: [100, 380, 200, 560]}
  bootstrap: {test: Bootstrap, train: null, offset: 0, region: null}
  darkening: {test: Darkening, train: NoForegroundDay, offset: 1, region: null}
  light_switch: {test: LightSwitch, train: NoForegroundNight, offset: 801, region: null}
  noisy_night: {test: NoisyNight, train: NoForegroundNightNoisy, offset: 801, region: null}
  camouflage: {test: Camouflage, train: NoForegroundDay, offset: 1, region: [400, 600, 150, 500]}
  no_camouflage: {test: NoCamouflage, train: NoForegroundDay, offset: 1, region: [400, 600, 150, 500]}
  h264_40kbps: {test: MPEG4_40kbps, train: MPEG4_40kbps, offset: 801, region: null}
