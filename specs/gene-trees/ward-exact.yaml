# The exact likelihood of Table 3 of Tavaré (2004), from Ward et al. (1991), rooted at lineage k.
data: {path: ../data/ward_table3.tsv, length: 360}
mutation: {type: infinite_sites, root: k, theta: {grid: [3, 4, 4.8, 6, 8]}}
engine: exact
