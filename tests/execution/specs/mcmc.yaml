# extend: engine.target_ess=3000
data: {path: ../../../specs/data/ward_table3.tsv, length: 360}
mutation: {type: hky, frequencies: {A: 0.33, C: 0.34, G: 0.11, T: 0.22}, kappa: 50}
engine: {type: mcmc, target_ess: 1500}
