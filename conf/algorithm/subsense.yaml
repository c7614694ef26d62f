description: SuBSENSE (St-Charles, Bilodeau and Bergevin)
model: subsense
refiner: fill_and_median
