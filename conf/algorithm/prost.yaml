description: pROST (Seidel, Hage and Kleinsteuber)
model: prost
refiner: threshold
