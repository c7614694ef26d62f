description: PBAS (Hofmann, Tiefenbacher and Rigoll)
model: pbas
refiner: median
median_radius: 4
