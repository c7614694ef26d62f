defaults:
  - _self_
  - dataset: null

output: null  # for 'export', and for the pictures of 'check', which go to results/ by default
