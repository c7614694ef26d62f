description: OpenCV's KNN (Zivkovic and van der Heijden)
_target_: bgbench.algorithms.rivals.opencv.KNN
needs: cv2
extra: opencv
history: 500  # about how many recent frames the model remembers
squared_distance: 400  # a sample is near a pixel within this squared colour distance
detect_shadows: true  # look for shadows, and count them as background
