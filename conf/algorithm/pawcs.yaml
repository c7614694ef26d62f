description: PAWCS (St-Charles, Bilodeau and Bergevin)
model: pawcs
refiner: fill_and_median
