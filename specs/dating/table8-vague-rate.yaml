# Tavaré's Table 8, C = 1: priors on N and on μ, whose sd equals its mean. Mean 629,800 years.
data: {sample_size: 38, segregating_sites: 0}
mutation: infinite_sites
units:
  population_size: {prior: log_normal, log_mean: 10, log_sd: 1}
  mutation_rate_per_generation: {prior: gamma, shape: 1, mean: 2e-5}
  generation_years: 20
engine: {type: rejection, draws: 100000}
seed: 1
