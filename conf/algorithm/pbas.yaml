description: PBAS (Hofmann, Tiefenbacher and Rigoll)
model: pbas
refiner: median
median_radius: 4  # the reach of the median filter, in pixels; 4 is a 9×9 window
