# A kernel density estimate over each pixel's recent samples.
_target_: bgbench.algorithms.rivals.kde.KDE
samples: 50  # past samples kept for each pixel
sample_period: 2  # frames between samples; with 50 samples, 2 gives a window of 100 frames
least_density: 1.0e-7  # the density, per cubic grey level, at which foreground and background are equally likely
min_sigma: 6  # the least width of a kernel, in grey levels
darkest_shadow: 1  # a sample may be dimmed this far to fit the pixel; 1 finds no shadows
absorb_after: 500  # frames of unbroken foreground after which a pixel is learned all the same
