description: Any program, named by 'algorithm.command=./prog {frames} {masks}'
_target_: bgbench.methods.command.Command
command: null  # may also have {seed}, {frame_rate}, and {NAME} for any algorithm.NAME that you set
time_limit: 86400  # seconds for one video
looks_ahead: true  # false, if you know that no mask depends on later frames
labels: auto  # of its masks; or binary (above 127 is foreground), nonzero, ids or alpha
