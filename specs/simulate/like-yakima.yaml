# Makes data/simulated_yakima.fasta, at the settings of Tavaré's section 9.10. The seed is the first
# whose genealogy has a clade of 26. Its stem runs from time 0.279 to 0.937, and the TMRCA is 2.248.
mutation:
  type: f84
  theta_per_site: 0.039
  kappa: 100
  frequencies: {A: 0.328, C: 0.342, G: 0.113, T: 0.217}
engine: {type: simulate, sample_size: 42, length: 360, replicates: 1, export: [fasta, newick]}
seed: 5
