# Figure 2.5 of Tavaré (2004): the mean number of a sample's lineages, going back in time.
engine:
  type: theory
  quantities: [num_lineages]
  arguments:
    sample_size: {grid: [5, 10, 20, 50]}
    time: {grid: [0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2]}
