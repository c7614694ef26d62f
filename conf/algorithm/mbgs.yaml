description: Model-based background subtraction (Krüger, Anderson and Prehn) over DP-GMM
model: dpgmm
refiner: silhouettes
