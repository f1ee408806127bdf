# Tavaré's section 7.7: two linked regions, each with a prior on its own rate. Mean TMRCA 1.815.
data: {sample_size: 10, segregating_sites: [1, 6]}
mutation:
  type: regions
  regions:
    - theta: {prior: gamma, shape: 2, mean: 1}
    - theta: {prior: gamma, shape: 4, mean: 1.5}
engine: {type: rejection, draws: 100000}
seed: 1
