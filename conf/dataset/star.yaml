_target_: bgbench.datasets.star.Star
description: Star, also called I2R (Li et al. 2004)
obtain: Get them with 'bgbench data fetch star', and put the truth in GroundTruth/.
download:
  base: http://vis-www.cs.umass.edu/~narayana/castanza/I2Rdataset/  # where 'bgbench data fetch' downloads from
  sequence: "{name}.zip"  # the path of one video's archive under that address
root: null  # the folder that holds the dataset; by default $BGBENCH_DATA/star
sequences: null  # the videos to take, such as [Lobby,Hall]; by default all that are present
scored_frames: 20  # how many truth files each video must have
protocol:
  metric: similarity  # the metric that tables rank by
  decimals: 4  # digits after the point in tables
  abbreviations:  # the column headings of the published tables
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
