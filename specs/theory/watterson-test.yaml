# Section 3.8 of Tavaré (2004): esterase alleles in Drosophila tropicalis and D. simulans.
engine:
  type: theory
  quantities: [watterson_test, homozygosity]
  arguments:
    counts: {grid: [[234, 52, 4, 4, 2, 1, 1], [91, 76, 70, 57, 12, 1, 1]]}
    with_replacement: true
