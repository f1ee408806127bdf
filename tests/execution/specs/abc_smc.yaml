# extend: engine.simulations=240000
data: {sample_size: 12}
mutation: {type: infinite_sites, theta: {prior: uniform, lower: 0, upper: 10}}
engine:
  type: abc
  statistics: [segregating_sites, mean_pairwise_differences]
  observed: {segregating_sites: 9, mean_pairwise_differences: 3.1}
  method: {type: smc, particles: 500}
  tolerance: 0.05
  simulations: 120000
  validations: 5
