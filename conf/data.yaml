defaults:
  - _self_
  - dataset: null  # the dataset to act on, which may also be named after the action

output: null  # the folder for 'export', and for the pictures of 'check', which go to results/ by default
