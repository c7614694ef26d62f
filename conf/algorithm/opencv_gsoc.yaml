description: OpenCV's GSOC
_target_: bgbench.algorithms.rivals.opencv.GSOC
needs: cv2
extra: opencv
samples: 20  # past samples kept for each pixel
