# Pairwise difference curves (Tavaré 2004, section 5.2) at constant size. Their mean is geometric,
# but each sample's curve is ragged. Compare mismatch-growth.yaml.
mutation: {type: infinite_sites, theta: 5}
engine: {type: simulate, sample_size: 55, replicates: 10000, statistics: [mismatch, raggedness]}
seed: 1
