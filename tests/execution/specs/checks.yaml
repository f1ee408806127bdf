# extend: engine.target_ess=900
data: {path: ../../data/beast/small.fasta}
mutation: jc69
engine: {type: mcmc, chains: 2, target_ess: 100}
checks: [growth, {type: posterior_predictive, replicates: 40}]
