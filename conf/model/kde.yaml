_target_: bgbench.algorithms.rivals.kde.KDE
samples: 50
sample_period: 2  # frames between samples, so the window is 100 frames
least_density: 1.0e-7  # per cubic grey level; here foreground and background are equally likely
min_sigma: 6
darkest_shadow: 1  # a sample may be dimmed this far to fit the pixel; 1 finds no shadows
absorb_after: 500  # frames of unbroken foreground after which a pixel is learned all the same
