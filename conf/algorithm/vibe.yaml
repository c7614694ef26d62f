description: ViBe (Barnich and Van Droogenbroeck), with a median filter
model: vibe
refiner: median
