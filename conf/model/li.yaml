# Bayes's rule on colours where the scene is still, and on pairs of colours where it moves.
_target_: bgbench.algorithms.rivals.li.Li
colours: 25  # entries in each pixel's table of colours
leading_colours: 15  # how many of those entries, the most frequent, take part in the decision
colour_tolerance: 4  # a colour matches an entry within this many levels in every channel
pairs: 40  # entries in each pixel's table of colours in two successive frames
leading_pairs: 25  # how many of those entries, the most frequent, take part in the decision
pair_tolerance: 8  # a pair matches an entry within this many levels in every channel
training_rate: 0.1  # the rate of learning until a table's leading entries cover nine tenths of what it has seen
learning_rate: 0.005  # the rate of learning from then on
