_target_: bgbench.datasets.cdnet.CDnet
description: changedetection.net 2012 and 2014 (Goyette et al.)
obtain: Get them with 'bgbench data fetch cdnet'.
download:
  base: http://jacarini.dinf.usherbrooke.ca/static/dataset/  # where 'bgbench data fetch' downloads from
  sequence: "{category}/{name}.zip"  # the path of one video's archive under that address
root: null  # the folder that holds the dataset; by default $BGBENCH_DATA/cdnet
sequences: null  # the videos to take, such as [highway,office]; by default all that are present
year: null  # the edition, 2012 or 2014; by default 2014 if any of its later categories is present
protocol:
  metric: f_measure  # the metric that tables rank by
  columns: category  # tables have a column for each category, and not for each video
  decimals: 4  # digits after the point in tables
videos:  # the videos of each category; 2012 is the first six categories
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
