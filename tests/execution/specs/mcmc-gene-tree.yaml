# extend: engine.target_ess=6000
data: {path: ../../../specs/data/ward_table3.tsv}
mutation: infinite_sites
unique_event: {carriers: [i, j], rate: {prior: uniform, lower: 0, upper: 10}}
engine: {type: mcmc, target_ess: 3000}
