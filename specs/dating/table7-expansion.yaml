# Tavaré's Table 7: the same after 10,000-fold growth in 50,000 years. Mean 356,900 years.
data: {sample_size: 38, segregating_sites: 0}
demography: {type: expansion, ancestral_size: 1e-4, onset: {years: 50000}}
mutation: infinite_sites
units: {population_size: 1e8, mutation_rate_per_generation: 2e-5, generation_years: 20}
engine: {type: rejection, draws: 100000}
seed: 1
