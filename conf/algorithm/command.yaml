description: Any program, named by 'algorithm.command=./prog {frames} {masks}'
_target_: bgbench.methods.command.Command
command: null  # the command line; it may also have {seed}, {frame_rate}, and {NAME} for any algorithm.NAME that you set
time_limit: 86400  # seconds after which the program is ended, for one video
looks_ahead: true  # set it to false if you know that no mask depends on later frames
labels: auto  # how to read its masks' levels: auto, binary (above 127 is foreground), nonzero, ids or alpha
