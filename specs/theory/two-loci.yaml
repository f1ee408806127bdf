# Section 10.2 of Tavaré (2004): the times and numbers of recombinations that it quotes.
engine:
  type: theory
  quantities:
    - older_tmrca_mean
    - ancestral_recombinations_mean
    - graph_recombinations_mean
    - length_covariance
  arguments:
    sample_size: 50
    rho: {grid: [0, 0.5, 2, 10]}
