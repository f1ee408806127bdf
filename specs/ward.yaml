# 55 Nuu Chah Nulth sequences of the mitochondrial control region, from Ward RH, Frazier BL,
# Dew-Jager K, Pääbo S (1991), Extensive mitochondrial diversity within a single Amerindian tribe,
# PNAS 88, 8720-8724, as given in Table 3 of Tavaré (2004). The table lists the 18 variable sites
# of 360. The base frequencies are those of Tavaré's section 9.8.
data: {path: data/ward_table3.tsv, length: 360}
mutation:
  type: hky
  frequencies: {A: 0.3297, C: 0.3371, G: 0.1120, T: 0.2212}
  site_rates: gamma
engine: {type: mcmc, target_ess: 1000}
seed: 1
