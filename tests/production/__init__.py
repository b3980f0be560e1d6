"""A package, so that its tests can share one sandbox that ends with the last of them."""
