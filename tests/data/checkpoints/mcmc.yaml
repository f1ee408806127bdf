# extend: engine.target_ess=1500
data: {path: tiny.fasta}
mutation: jc69
engine: {type: mcmc, chains: 2, target_ess: 50, max_genealogies: 10}
seed: 1
