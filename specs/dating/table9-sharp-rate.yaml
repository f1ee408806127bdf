# Tavaré's Table 9, C = 1/20: growth began 50,000 years ago, whatever N is. Mean 181,400 years.
data: {sample_size: 38, segregating_sites: 0}
demography: {type: expansion, ancestral_size: 1e-4, onset: {years: 50000}}
mutation: infinite_sites
units:
  population_size: {prior: log_normal, log_mean: 17.92, log_sd: 1}
  mutation_rate_per_generation: {prior: gamma, shape: 400, mean: 2e-5}
  generation_years: 20
engine: {type: rejection, draws: 100000}
seed: 1
