_target_: bgbench.algorithms.mbgs.tracker.Tracker
silhouettes: null  # a file from 'bgbench learn-silhouettes'; by default, rendered walkers
mask: silhouette  # the paper's output; or evidence: the pixels inside it, with what is hidden filled in
threshold: 0.6  # P(background) at which the soft map is one half
particles: 350
changing_share: 0.5  # of the particles, that redraw their silhouette in each frame
# The paper does not give the rest.
trim: 0.5  # how much less a pixel on an outline counts
position_noise: 0.025  # Brownian motion across, in heights a frame; half of it up and down
scale_noise: 0.015
sharpness: 100  # the likelihood is exp(sharpness × correlation)
polish: true  # climb from the best particle; false is the paper's plain filter
gait_weight: 1  # of the walker's own rhythm, in frames where part of the figure is hidden; 0 is off
birth_match: 0.75  # the correlation that starts a track
least_match: 0.45  # below this, a track coasts
patience: 60  # frames of coasting before it ends
min_height: 24  # pixels
