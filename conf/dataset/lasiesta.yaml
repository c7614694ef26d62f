_target_: bgbench.datasets.lasiesta.LASIESTA
description: LASIESTA (Cuevas, Yáñez and García 2016)
obtain: >-
  Download each sequence's archive, such as https://www.gti.ssr.upm.es/images/Data/Downloads/LASIESTA/I_SI_01.rar,
  and unpack it there, so that it holds I_SI_01/ and I_SI_01-GT/.
root: null  # $BGBENCH_DATA/lasiesta
sequences: null  # all that are present
stopped: foreground  # an object that has stopped, which is white in the truth; or ignored, or background
protocol:
  columns: category
  decimals: 4
videos:  # how many each category has. I is indoors, and O outdoors
  {I_SI: 2, I_CA: 2, I_OC: 2, I_IL: 2, I_MB: 2, I_BS: 2, O_CL: 2, O_RA: 2, O_SN: 2, O_SU: 2,
   I_MC: 2, O_MC: 2, I_SM: 12, O_SM: 12}
