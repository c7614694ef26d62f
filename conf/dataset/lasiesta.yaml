_target_: bgbench.datasets.lasiesta.LASIESTA
description: LASIESTA (Cuevas, Yáñez and García 2016)
obtain: >-
  Download each sequence's archive, such as https://www.gti.ssr.upm.es/images/Data/Downloads/LASIESTA/I_SI_01.rar,
  and unpack it there, so that it holds I_SI_01/ and I_SI_01-GT/.
root: null  # the folder that holds the dataset; by default $BGBENCH_DATA/lasiesta
sequences: null  # the videos to take, such as [I_SI_01]; by default all that are present
stopped: foreground  # how to score a stopped object, which is white in the truth: foreground, ignored or background
protocol:
  columns: category  # tables have a column for each category, and not for each video
  decimals: 4  # digits after the point in tables
videos:  # how many videos each category has; I is indoors, and O is outdoors
  {I_SI: 2, I_CA: 2, I_OC: 2, I_IL: 2, I_MB: 2, I_BS: 2, O_CL: 2, O_RA: 2, O_SN: 2, O_SU: 2,
   I_MC: 2, O_MC: 2, I_SM: 12, O_SM: 12}
