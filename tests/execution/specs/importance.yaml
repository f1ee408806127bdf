data: {path: ../../../specs/data/tavare_5_11.txt}
mutation: {type: infinite_sites, theta: {prior: uniform, lower: 0.5, upper: 5}}
engine: {type: importance, replicates: 20000}
