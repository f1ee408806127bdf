# The two-locus graph of Tavaré (2004), sections 10.1 and 10.2. At these rho the notes give mean
# tmrca 1.96, 2.14, 2.36 and 2.50, and mean ancestral_recombinations 0, 2.13, 7.51 and 25.6.
genealogy: {type: two_locus, rho: {grid: [0, 0.5, 2, 10]}}
mutation:
  type: two_locus
  first: {type: infinite_sites, theta: 5}
  second: {type: infinite_alleles, theta: 1}
engine:
  type: simulate
  sample_size: 50
  replicates: 10000
  statistics:
    - ancestral_recombinations
    - same_mrca
    - two_locus_r_squared
    - {type: at_locus, locus: first, statistic: total_length}
    - {type: at_locus, locus: second, statistic: total_length}
    - {type: at_locus, locus: first, statistic: segregating_sites}
    - {type: at_locus, locus: second, statistic: haplotypes}
seed: 1
