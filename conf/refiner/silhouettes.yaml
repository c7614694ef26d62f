# MBGS, which keeps what matches a learned silhouette. Of these values, its paper gives particles and changing_share.
_target_: bgbench.algorithms.mbgs.tracker.Tracker
silhouettes: null  # a file from 'bgbench learn-silhouettes'; by default the shipped ones, of rendered walkers
mask: silhouette  # silhouette is the paper's output; evidence is the pixels inside it, with what is hidden filled in
threshold: 0.6  # the probability of background at which the soft map of foreground is one half
particles: 350  # particles for each track
changing_share: 0.5  # the share of the particles that draw a new silhouette in each frame
trim: 0.5  # how much less a pixel on an outline counts
position_noise: 0.025  # the particles' random motion across, in figure heights a frame; half of it up and down
scale_noise: 0.015  # the random change of a particle's height, as a share of it a frame
sharpness: 100  # the likelihood is exp(sharpness × correlation)
polish: true  # climb from the best particle; false is the paper's plain filter
gait_weight: 1  # the weight of the walker's own rhythm while part of the figure is hidden; 0 is off
birth_match: 0.75  # the correlation with a silhouette that starts a track
least_match: 0.45  # below this correlation, a track coasts
patience: 60  # frames of coasting before a track ends
min_height: 24  # figures shorter than this, in pixels, are not tracked
