# Tables 1 and 2 and Figure 3.2 of Tavaré (2004): two estimators of theta under infinite alleles.
# The printed RMSE of Table 2 at theta = 1 is a misprint for 0.55.
mutation: {type: infinite_alleles, theta: {grid: [0.1, 1, 5, 10]}}
engine:
  type: simulate
  sample_size: 100
  replicates: 10000
  statistics: [theta_homozygosity, theta_ewens]
seed: 1
