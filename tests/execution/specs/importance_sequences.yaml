data: {path: ../../data/checkpoints/tiny.fasta}
demography: {type: exponential_growth, growth_rate: 1}
mutation: {type: jc69, theta: 2}
engine: {type: importance, replicates: 2000}
