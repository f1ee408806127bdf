# Tavaré's Table 8, C = 1/20: the sd of μ is a twentieth of its mean. Mean 254,000 years.
data: {sample_size: 38, segregating_sites: 0}
mutation: infinite_sites
units:
  population_size: {prior: log_normal, log_mean: 10, log_sd: 1}
  mutation_rate_per_generation: {prior: gamma, shape: 400, mean: 2e-5}
  generation_years: 20
engine: {type: rejection, draws: 100000}
seed: 1
