# How different are two islands by chance?
mutation: {type: infinite_sites, theta: 5}
engine:
  type: simulate
  sample_size: 20
  replicates: 500
  statistics: [fst, private_sites, segregating_sites]
  simulator: {type: msprime, path: islands.demes.yaml, samples: {north: 10, south: 10}}
seed: 1
