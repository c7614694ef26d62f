description: OpenCV's MOG2 (Zivkovic)
_target_: bgbench.algorithms.rivals.opencv.MOG2
needs: cv2
extra: opencv
history: 500
variance_threshold: 16
detect_shadows: true
