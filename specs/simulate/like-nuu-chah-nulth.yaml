# Makes data/simulated_nuu_chah_nulth.fasta, at the settings of Tavaré's section 9.8.
mutation:
  type: f84
  theta_per_site: 0.038
  kappa: 100
  frequencies: {A: 0.3297, C: 0.3371, G: 0.1120, T: 0.2212}
engine: {type: simulate, sample_size: 63, length: 360, replicates: 1, export: [fasta]}
seed: 1
