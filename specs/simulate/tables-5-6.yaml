# Tables 5 and 6 and Figure 5.3 of Tavaré (2004): two estimators of theta under infinite sites.
# Both are unbiased, so the printed means 0.18 and 1.10 of Table 5 should be 0.10 and 1.00.
mutation: {type: infinite_sites, theta: {grid: [0.1, 1, 5, 10]}}
engine:
  type: simulate
  sample_size: 100
  replicates: 10000
  statistics: [theta_watterson, theta_tajima]
seed: 1
