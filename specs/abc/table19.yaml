# The age of the primates from their fossil record: Table 19 of Tavaré (2004), section 11.2.
# The text gives the prior of the sampling fraction as U(0, 0.3), but the table follows from U(0, 0.15).
data: {path: ../data/primate_fossils.tsv}
engine:
  type: abc
  simulator:
    type: fossils
    gap: {prior: uniform, lower: 0, upper: 100}
    sampling_fraction: {prior: uniform, lower: 0, upper: 0.15}
  statistics: [fossil_counts]
  distance: fossil
  tolerance: 0.1
  adjustment: none
  method: guided
  simulations: 200000
seed: 1
