# Do the sequences of Table 3 of Tavaré (2004) favour growth, or multiple mergers, over constant size?
data: {path: ../data/ward_table3.tsv, length: 360}
mutation:
  type: infinite_sites
  theta: {prior: log_uniform, lower: 1, upper: 100}
engine:
  type: abc
  statistics: [segregating_sites, haplotypes, mean_pairwise_differences, singletons]
  simulations: 500000
  accept: 0.002
  alternatives:
    growth:
      demography: {type: exponential_growth, growth_rate: {prior: log_uniform, lower: 0.1, upper: 100}}
    multiple mergers:
      genealogy: {type: beta, alpha: 1.3}
seed: 1
