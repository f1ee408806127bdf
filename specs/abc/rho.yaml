# The recombination rate ρ from linkage disequilibrium (Tavaré, 2004, section 10.6). The observed
# values are typical of 30 sequences simulated with θ = 10 and ρ = 10.
data: {sample_size: 30}
genealogy: {type: arg, rho: {prior: log_uniform, lower: 0.5, upper: 100}}
mutation:
  type: infinite_sites
  theta: {prior: uniform, lower: 2, upper: 25}
engine:
  type: abc
  statistics: [segregating_sites, haplotypes, mean_r_squared, min_recombinations]
  observed: {segregating_sites: 39, haplotypes: 18, mean_r_squared: 0.135, min_recombinations: 3}
  simulations: 20000
  accept: 0.025
seed: 1
