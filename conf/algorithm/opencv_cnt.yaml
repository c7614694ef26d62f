description: OpenCV's CNT, which counts how long each grey level lasts
_target_: bgbench.algorithms.rivals.opencv.CNT
needs: cv2
extra: opencv
least_stability: 15  # frames for which a grey level must last to become background
most_stability: 900  # the most frames of credit that a background level can gather
