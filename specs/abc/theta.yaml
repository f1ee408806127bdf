# θ and the age of the ancestor, from two statistics of 63 sequences. The observed values are made up.
data: {sample_size: 63}
mutation:
  type: infinite_sites
  theta: {prior: uniform, lower: 0, upper: 20}
engine:
  type: abc
  statistics: [segregating_sites, haplotypes]
  observed: {segregating_sites: 26, haplotypes: 16}
  simulations: 1000000
  accept: 0.01
seed: 1
