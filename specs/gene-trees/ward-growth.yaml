# The joint surface of theta and growth (Tavaré 2004, section 6.5) for Ward et al. (1991).
data: {path: ../data/ward_table3.tsv, length: 360}
demography: {type: exponential_growth, growth_rate: {grid: [0, 0.5, 1, 2, 4]}}
mutation: {type: infinite_sites, root: k, theta: {grid: [4, 5, 6, 7, 8.5, 10, 12]}}
engine: importance
seed: 1
