# Five alignments like the Nuu Chah Nulth sample (Tavaré 2004, section 9.8), for other programs.
mutation:
  type: f84
  theta_per_site: 0.039
  kappa: 100
  frequencies: {A: 0.33, C: 0.34, G: 0.11, T: 0.22}
engine:
  type: simulate
  sample_size: 63
  length: 360
  replicates: 5
  statistics: [segregating_sites, haplotypes]
  export: [fasta, vcf, newick, trees]
seed: 1
