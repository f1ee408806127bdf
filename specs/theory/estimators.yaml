# Tables 1, 2 and 5 of Tavaré (2004), exactly rather than from 10,000 simulations.
engine:
  type: theory
  quantities: [theta_homozygosity_law, theta_ewens_law, theta_watterson_law, fu_li_bound]
  arguments: {sample_size: 100}
  theta: {grid: [0.1, 1, 5, 10]}
