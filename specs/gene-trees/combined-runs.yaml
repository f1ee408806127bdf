# Tavaré (2004), section 6.4 and Figure 6.1: three runs, combined into one curve. For the figure's
# exact curve, set engine to exact.
data: {path: ../data/tavare_6_4.txt}
mutation:
  type: infinite_sites
  theta: {grid: [0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 2.0, 2.2, 2.4, 2.6, 2.8, 3.0]}
engine:
  type: importance
  proposal: griffiths_tavare
  driving_thetas: [1.0, 1.8, 2.6]
  replicates: 30000
seed: 1
