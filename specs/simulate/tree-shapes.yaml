# Genealogies at constant size and under growth (Tavaré, section 2.4). Growth shortens the oldest
# branches most, so the genealogy comes to look like a star, and most variants are singletons.
demography: {type: exponential_growth, growth_rate: {grid: [0, 10, 1000]}}
mutation: {type: infinite_sites, theta: 100}
engine: {type: simulate, sample_size: 20, replicates: 10000, statistics: [tajimas_d, sfs]}
seed: 1
