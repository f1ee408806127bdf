"""Numbers, priors and grids for the fields of components, and units for results."""
