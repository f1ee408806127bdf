# Pairwise difference curves after fast growth, with about the diversity of mismatch.yaml.
# The genealogy is nearly a star, so each sample's curve has one smooth peak.
demography: {type: exponential_growth, growth_rate: 1000}
mutation: {type: infinite_sites, theta: 800}
engine: {type: simulate, sample_size: 55, replicates: 10000, statistics: [mismatch, raggedness]}
seed: 1
