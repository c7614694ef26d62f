"""Background subtractors: pixel models, refiners, and the registry that pairs them."""
