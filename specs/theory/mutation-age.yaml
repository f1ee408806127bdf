# Sections 8.2 and 9.10 of Tavaré (2004): a deletion that 26 of 42 Yakima sequences carry, dated
# from its frequency alone.
engine:
  type: theory
  quantities: [mutation_age, carrier_tmrca, tmrca_given_mutation]
  arguments:
    sample_size: 42
    num_carriers: 26
    mu: {grid: [0, 0.75]}
