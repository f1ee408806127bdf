# Random drift among 100 gene copies (Tavaré, section 2.1). The mean frequency stays at a half, the
# heterozygosity falls by 1% a generation, and an allele is lost after about 1.39 N generations.
mutation: {type: two_allele, theta: 0}
engine:
  type: simulate
  simulator: {type: drift, population_size: 100, generations: 300, initial_frequency: 0.5}
  sample_size: 20
  replicates: 10000
  statistics: [frequency_trajectory, heterozygosity_trajectory, absorption_generations, fixation]
seed: 1
