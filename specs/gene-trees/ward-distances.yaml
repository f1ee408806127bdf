# Table 4 of Tavaré (2004), the differences between the lineages of Ward et al. (1991), comes out as
# table-distances.tsv. No root is given, so the run also says how probable each is.
data: {path: ../data/ward_table3.tsv, length: 360}
mutation: {type: infinite_sites, theta: 4.8}
engine: {type: importance}
seed: 1
