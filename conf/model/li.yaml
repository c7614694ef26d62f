_target_: bgbench.algorithms.rivals.li.Li
colours: 25  # entries in each pixel's table of colours
leading_colours: 15  # of them, that decide
colour_tolerance: 4  # levels, in every channel
pairs: 40  # entries in its table of colours in two successive frames
leading_pairs: 25
pair_tolerance: 8
training_rate: 0.1  # until a table's leading entries cover nine tenths of what it has seen
learning_rate: 0.005
