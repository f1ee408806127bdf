# extend: engine.replicates=30
mutation: {type: infinite_sites, theta: {prior: uniform, lower: 1, upper: 5}}
engine: {type: simulate, sample_size: 5, replicates: 1}
seed: 1
