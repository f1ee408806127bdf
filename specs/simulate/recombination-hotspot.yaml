# Half of the breakpoints fall in 2 kb of a 100 kb locus, and a sample's TMRCA jumps there.
genealogy:
  type: arg
  rho: 10
  breakpoints: {positions: [0, 49000, 51000, 100000], rates: [1, 49, 1]}
mutation: {type: infinite_sites, theta: 50}
engine: {type: simulate, sample_size: 50, replicates: 2000, statistics: [tmrca_along_locus, ld_decay]}
seed: 1
