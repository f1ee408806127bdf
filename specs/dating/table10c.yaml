# Tavaré's Table 10(c): μ uncertain. Mean 125,200 years.
data: {sample_size: 5, segregating_sites: 3}
mutation: infinite_sites
units:
  population_size: 4900
  mutation_rate_per_generation: {prior: gamma, shape: 2, mean: 3.52e-4}
  generation_years: 20
engine: {type: rejection, draws: 100000}
seed: 1
