# Tavaré's Table 7: no variation at ZFY in 38 men, at constant size. Mean 312,300 years.
data: {sample_size: 38, segregating_sites: 0}
mutation: infinite_sites
units: {population_size: 1e4, mutation_rate_per_generation: 2e-5, generation_years: 20}
engine: {type: rejection, draws: 100000}
seed: 1
