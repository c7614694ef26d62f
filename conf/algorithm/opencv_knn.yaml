description: OpenCV's KNN (Zivkovic and van der Heijden)
_target_: bgbench.algorithms.rivals.opencv.KNN
needs: cv2
extra: opencv
history: 500
squared_distance: 400
detect_shadows: true
