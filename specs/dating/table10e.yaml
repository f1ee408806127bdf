# Tavaré's Table 10(e): N and μ uncertain. Mean 117,400 years.
# The prior on N is not printed there. This one reproduces the row.
data: {sample_size: 5, segregating_sites: 3}
mutation: infinite_sites
units:
  population_size: {prior: gamma, shape: 5, mean: 5000}
  mutation_rate_per_generation: {prior: gamma, shape: 2, mean: 3.52e-4}
  generation_years: 20
engine: {type: rejection, draws: 100000}
seed: 1
