# Tavaré's section 7.8: the ancestor of all 4,900 Y chromosomes. Mean 158,200 years.
data: {sample_size: 5, segregating_sites: 3}
mutation: infinite_sites
units:
  population_size: 4900
  mutation_rate_per_generation: 3.52e-4
  generation_years: 20
engine: {type: rejection, draws: 100000, population: 4900}
seed: 1
