_target_: bgbench.datasets.cdnet.CDnet
description: changedetection.net 2012 and 2014 (Goyette et al.)
obtain: Get them with 'bgbench data fetch cdnet'.
download:
  base: http://jacarini.dinf.usherbrooke.ca/static/dataset/
  sequence: "{category}/{name}.zip"
root: null  # $BGBENCH_DATA/cdnet
sequences: null  # all that are present
year: null  # 2012 or 2014; by default 2014 if any of its later categories is present
protocol:
  metric: f_measure
  columns: category
  decimals: 4
videos:  # 2012 is the first six categories
  baseline: [highway, office, pedestrians, PETS2006]
  dynamicBackground: [boats, canoe, fall, fountain01, fountain02, overpass]
  cameraJitter: [badminton, boulevard, sidewalk, traffic]
  intermittentObjectMotion: [abandonedBox, parking, sofa, streetLight, tramstop, winterDriveway]
  shadow: [backdoor, bungalows, busStation, copyMachine, cubicle, peopleInShade]
  thermal: [corridor, diningRoom, lakeSide, library, park]
  badWeather: [blizzard, skating, snowFall, wetSnow]
  lowFramerate: [port_0_17fps, tramCrossroad_1fps, tunnelExit_0_35fps, turnpike_0_5fps]
  nightVideos: [bridgeEntry, busyBoulvard, fluidHighway, streetCornerAtNight, tramStation, winterStreet]
  PTZ: [continuousPan, intermittentPan, twoPositionPTZCam, zoomInZoomOut]
  turbulence: [turbulence0, turbulence1, turbulence2, turbulence3]
