data: {path: ../../../specs/data/tavare_5_10.txt}
mutation: {type: infinite_sites, theta: 2}
engine: {type: importance, replicates: 1000}
seed: 1
