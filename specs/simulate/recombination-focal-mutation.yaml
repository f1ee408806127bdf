# Haplotype sharing and linkage disequilibrium round a rare and a common mutation, as in figure 10.6
# of Tavaré (2004). That figure is one replicate of about 100 kb, and gives neither theta nor rho.
genealogy: {type: arg, rho: 100, whole_ancestors: true}
mutation: {type: infinite_sites, theta: 100}
engine:
  type: simulate
  sample_size: 50
  replicates: 1000
  statistics:
    - {type: haplotype_sharing, min_frequency: 0.08, max_frequency: 0.12}
    - {type: haplotype_sharing, min_frequency: 0.4, max_frequency: 0.48}
    - {type: focal_d_squared, min_frequency: 0.08, max_frequency: 0.12}
    - {type: focal_d_squared, min_frequency: 0.4, max_frequency: 0.48}
    - {type: shared_haplotype_length, min_frequency: 0.08, max_frequency: 0.12}
    - {type: shared_haplotype_length, min_frequency: 0.4, max_frequency: 0.48}
seed: 1
