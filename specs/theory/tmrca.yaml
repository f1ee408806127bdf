# Figure 2.6 of Tavaré (2004), the density of the TMRCA, and the same under growth.
demography: {type: exponential_growth, growth_rate: {grid: [0, 2]}}
engine:
  type: theory
  quantities: [tmrca, total_length]
  arguments:
    sample_size: {grid: [2, 10, 100, 500]}
