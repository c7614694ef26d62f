_target_: bgbench.datasets.sbi.SBI
description: SBI2015 (Maddalena and Petrosino), with the masks of Wang, Luo and Jodoin
obtain: >-
  Get the frames and masks through https://github.com/lim-anggun/FgSegNet and unpack them there, so that it holds
  Board/input/, Board/groundtruth/ and the like.
root: null  # the folder that holds the dataset; by default $BGBENCH_DATA/sbi
sequences: null  # the videos to take, such as [Board,Foliage]; by default all that are present
protocol:
  decimals: 4  # digits after the point in tables
videos:  # the names of the dataset's videos
  [Board, Candela_m1.10, CAVIAR1, CAVIAR2, CaVignal, Foliage, HallAndMonitor, HighwayI, HighwayII, HumanBody2,
   IBMtest2, PeopleAndFoliage, Snellen, Toscana]
