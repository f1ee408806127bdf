# Errors among 30 molecules cloned after 30 cycles of PCR on 10 identical templates (Tavaré, 11.5).
# Time is in cycles, so theta is twice the errors that a molecule's lineage gains in one.
genealogy:
  type: galton_watson
  offspring: {type: pcr, efficiency: 0.8, half_saturation: 1e8}
  generations: 30
  founders: 10
  founder_gap: 1e-6
mutation: {type: infinite_sites, theta: 0.04}
engine:
  type: simulate
  sample_size: 30
  replicates: 10000
  statistics: [segregating_sites, haplotypes, mean_pairwise_differences, sfs]
seed: 1
