_target_: bgbench.datasets.star.Star
description: Star, also called I2R (Li et al. 2004)
obtain: Get them with 'bgbench data fetch star', and put the truth in GroundTruth/.
download:
  base: http://vis-www.cs.umass.edu/~narayana/castanza/I2Rdataset/
  sequence: "{name}.zip"
root: null  # $BGBENCH_DATA/star
sequences: null  # all that are present
scored_frames: 20
protocol:
  metric: similarity
  decimals: 4
  abbreviations:
    {Campus: cam, Fountain: ft, WaterSurface: ws, Curtain: mr, Lobby: lb, ShoppingMall: sc, Hall: ap,
     Bootstrap: br, Escalator: ss}
videos:  # the prefix of each folder's frames, and of its truth where that differs
  Campus: {frames: trees}
  Fountain: {frames: Fountain}
  WaterSurface: {frames: WaterSurface}
  Curtain: {frames: Curtain}
  Lobby: {frames: SwitchLight}
  ShoppingMall: {frames: ShoppingMall}
  Hall: {frames: airport}
  Bootstrap: {frames: b}
  Escalator: {frames: airport, truth: Escalator}
