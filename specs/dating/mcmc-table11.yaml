# The analysis of Tavaré's section 9.8 and Table 11: theta, its likelihood curve, the TMRCA and the
# fit of the model. The real alignment is not printed, so these data are SIMULATED at the printed
# settings, by ../simulate/like-nuu-chah-nulth.yaml. The numbers will not be the printed ones.
data: {path: ../data/simulated_nuu_chah_nulth.fasta}
mutation:
  type: f84
  theta_per_site: {prior: uniform, lower: 0, upper: 100}
  kappa: 100
  frequencies: {A: 0.3297, C: 0.3371, G: 0.1120, T: 0.2212}
units: {population_size: 600, generation_years: 20}
engine: {type: mcmc, target_ess: 4000}
checks: [posterior_predictive]
seed: 1
