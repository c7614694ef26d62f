description: OpenCV's MOG2 (Zivkovic)
_target_: bgbench.algorithms.rivals.opencv.MOG2
needs: cv2
extra: opencv
history: 500  # about how many recent frames the model remembers
variance_threshold: 16  # a pixel fits a component within this squared Mahalanobis distance
detect_shadows: true  # look for shadows, and count them as background
