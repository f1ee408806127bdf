# extend: engine.draws=2000
data: {sample_size: 6, segregating_sites: 45}
mutation: {type: infinite_sites, theta: {prior: uniform, lower: 1, upper: 5}}
engine: {type: rejection, draws: 200}
seed: 1
