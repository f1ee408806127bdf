# Tavaré's Table 10(f): N log-normal and μ uncertain. Mean 150,400 years.
# The prior on N is not printed there. This one reproduces the row.
data: {sample_size: 5, segregating_sites: 3}
mutation: infinite_sites
units:
  population_size: {prior: log_normal, log_mean: 9, log_sd: 1}
  mutation_rate_per_generation: {prior: gamma, shape: 2, mean: 3.52e-4}
  generation_years: 20
engine: {type: rejection, draws: 100000}
seed: 1
