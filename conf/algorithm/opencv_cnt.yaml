description: OpenCV's CNT, which counts how long each grey level lasts
_target_: bgbench.algorithms.rivals.opencv.CNT
needs: cv2
extra: opencv
least_stability: 15  # frames
most_stability: 900
