description: Two islands of 1,000 diploids, each taking one migrant gene copy a generation.
time_units: generations
defaults:
  epoch: {start_size: 1000}
demes:
  - name: north
  - name: south
migrations:
  - {demes: [north, south], rate: 0.0005}
