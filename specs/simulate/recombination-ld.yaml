# Linkage disequilibrium and ancestry along a chromosome (Tavaré 2004, sections 10.3 and 10.6).
# The mean falls smoothly with distance, but one sample's curve does not.
genealogy: {type: arg, rho: 50}
mutation: {type: infinite_sites, theta: 50}
engine:
  type: simulate
  sample_size: 50
  replicates: 2000
  statistics: [ld_decay, {type: ld_decay, measure: d_prime}, tmrca_along_locus, num_genealogies]
seed: 1
