# The TMRCA and the age of each mutation (Tavaré 2004, section 7.9) in Ward et al. (1991).
data: {path: ../data/ward_table3.tsv, length: 360}
mutation: {type: infinite_sites, root: k, theta: 4.8}
engine: importance
seed: 1
