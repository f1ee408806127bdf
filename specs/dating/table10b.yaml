# Tavaré's Table 10(b): three sites in five Y chromosomes, N and μ known. Mean 87,300 years.
data: {sample_size: 5, segregating_sites: 3}
mutation: infinite_sites
units:
  population_size: 4900
  mutation_rate_per_generation: 3.52e-4
  generation_years: 20
engine: {type: rejection, draws: 100000}
seed: 1
