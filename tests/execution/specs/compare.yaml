# extend: engine.engine.draws=30000
data: {sample_size: 40, segregating_sites: 12}
mutation: {type: infinite_sites, theta: 4}
engine:
  type: compare
  engine: {type: rejection, draws: 20000}
  alternatives:
    growth: {demography: {type: exponential_growth, growth_rate: 2}}
