# extend: engine.replicates=70000
demography: {type: exponential_growth, growth_rate: {prior: uniform, lower: 0, upper: 5}}
mutation: {type: infinite_sites, theta: 4}
engine:
  type: simulate
  sample_size: 40
  replicates: 50000
  keep: 30000
  statistics: [segregating_sites, mismatch]
