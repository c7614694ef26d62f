description: dpgmm_net after a first pass that learns the empty scene; it looks ahead
model: dpgmm_net  # the pixel model, whose settings are in conf/model
refiner: threshold  # what makes a mask of its evidence, with settings in conf/refiner
threshold: 0.5  # foreground where P(background) is lower
two_pass: true  # any algorithm with apply(frame) takes this setting
