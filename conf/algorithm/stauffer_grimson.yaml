description: Stauffer and Grimson's mixture of Gaussians, with connected components
model: stauffer_grimson
refiner: connected_components
