description: Elgammal's kernel density model, with a median filter
model: kde
refiner: median
