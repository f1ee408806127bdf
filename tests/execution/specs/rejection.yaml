# extend: engine.draws=40000
data: {sample_size: 38, segregating_sites: 0}
demography: {type: expansion, ancestral_size: 1e-4, onset: {years: 50000}}
mutation: infinite_sites
units:
  population_size: {prior: log_normal, log_mean: 17.92, log_sd: 1}
  mutation_rate_per_generation: 2e-5
  generation_years: 20
engine: {type: rejection, draws: 20000}
