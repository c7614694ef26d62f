# Words of colour and texture, each weighted by how long it has lasted.
_target_: bgbench.algorithms.rivals.pawcs.PAWCS
words: 50  # background words for each pixel; there are half as many global ones, and grey video uses half of each
colour_threshold: 20  # the least colour distance within which a word matches, in grey levels; feedback widens it
pattern_threshold: 2  # the least number of texture bits by which a match may differ; feedback widens it
texture_threshold: 0.333  # a neighbour sets its texture bit if it differs from the reference value by this share of it
