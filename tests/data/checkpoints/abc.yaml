# extend: engine.simulations=4000
data: {sample_size: 6, segregating_sites: 4}
mutation: {type: infinite_sites, theta: {prior: uniform, lower: 1, upper: 5}}
engine: {type: abc, statistics: [segregating_sites], simulations: 1000, accept: 0.1}
seed: 1
