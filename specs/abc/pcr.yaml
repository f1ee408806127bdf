# The error rate of a polymerase, from 30 clones of a product of 25 cycles. The genealogy is that of
# a branching process (Tavaré, 2004, section 11.5), and θ is twice the errors in a cycle.
# The observed values are made up.
data: {sample_size: 30}
genealogy: {type: galton_watson, generations: 25, offspring: {type: pcr, efficiency: 0.8}}
mutation:
  type: infinite_sites
  theta: {prior: log_uniform, lower: 0.005, upper: 0.5}
engine:
  type: abc
  statistics: [segregating_sites, mean_pairwise_differences]
  observed: {segregating_sites: 16, mean_pairwise_differences: 1.2}
  simulations: 100000
seed: 1
