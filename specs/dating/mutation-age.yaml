# Tavaré's section 8.5: 30 of 200 gene copies carry a mutation, and 5 linked sites vary among them.
# The mean age is 1.005, and that of the carriers' ancestor 0.400.
data: {sample_size: 200}
unique_event: {num_carriers: 30, segregating_sites: 5}
mutation: {type: infinite_sites, theta: 4}
engine: {type: rejection, draws: 50000}
seed: 1
