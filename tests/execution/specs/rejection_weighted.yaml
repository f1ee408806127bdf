# extend: engine.draws=50000
data: {sample_size: 400, segregating_sites: 20}
mutation: {type: infinite_sites, theta: 3}
engine: {type: rejection, weighted: true, draws: 33000}
