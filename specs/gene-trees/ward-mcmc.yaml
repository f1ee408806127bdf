# Theta and its likelihood, the TMRCA, the root and each mutation's age in Ward et al. (1991).
data: {path: ../data/ward_table3.tsv, length: 360}
mutation: {type: infinite_sites, root: unknown, theta: {prior: uniform, lower: 0, upper: 100}}
engine: {type: mcmc, target_ess: 5000}
seed: 1
