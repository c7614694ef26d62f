description: SOBS (Maddalena and Petrosino), with a median filter
model: sobs
refiner: median
