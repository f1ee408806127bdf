# The questions of Favaro, Feng and Jenkins (2019). How many of the sample's lineages reach back to
# a given time without mutation, and how many more would with 100 further individuals? The data
# give the sample size, and their number of haplotypes updates the prior on theta.
data: {path: ../data/ward_table3.tsv, length: 360}
engine:
  type: theory
  quantities: [nonmutant_lineages, extra_lineages]
  theta: {prior: log_uniform, lower: 0.1, upper: 100}
  arguments:
    time: {grid: [0.02, 0.05, 0.1, 0.25, 0.5]}
    num_extra: 100
